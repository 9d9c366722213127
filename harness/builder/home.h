/* A home folder in a workspace. It shows the user's files through links, and keeps what is new in
 * it, caches included, to one workload on one side. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Does nothing if the workspace @dir has one. */
bool home_create(const char *dir, struct error *err);
void home_export(const char *dir, struct strlist *env);
