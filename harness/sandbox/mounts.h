/* Mounts that only this process and its descendants have. They need no privilege where the system
 * allows user namespaces. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

bool mounts_unshare(struct error *err);
/* Shows the first of each two @folders, which end in NULL, in the place of the second. */
bool mounts_replace(char *const *folders, struct error *err);
/* Where others find the file that those show at @path. */
char *mounts_real_path(const struct strlist *folders, const char *path);
