/* Mounts that only this process and its descendants have. They need no privilege where the system
 * allows user namespaces. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Gives this process its own mount namespace, in a new user namespace if that is needed. */
bool mounts_unshare(struct error *err);
/* Makes this process the superuser of a new user namespace, with mounts of its own. The program
 * unshare would do the same, but AppArmor may have a profile for that which takes its rights. */
bool mounts_unshare_as_root(struct error *err);
/* Mounts each source on its target. @folders lists sources and targets in turn, then NULL. A target
 * may be followed by others that lie inside it, and those are read-only. */
bool mounts_replace(char *const *folders, struct error *err);
/* Returns a new path: where fpab finds the file that is at @path after mounts_replace(). Of a
 * read-only target, fpab finds only the place on which it is mounted. */
char *mounts_real_path(const struct strlist *folders, const char *path);
