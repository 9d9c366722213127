/* Keeps the objects that link-time optimisation generates, so that a relink need not compile. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Changes the linker's @command, and our environment, so that it leaves them in @folder. */
bool lto_keep_objects(struct strlist *command, const char *folder, struct error *err);
/* Those that it left, in the order of the link. */
struct strlist lto_objects(const char *folder);
