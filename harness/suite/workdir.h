/* The user's files that commands name, where they run in a folder of the user's. */
#pragma once

#include "analysis/base/hash.h"

/* The real paths that the words of @command may name when it runs in @workdir, but for those in
 * /usr. They need not exist. */
struct strlist workdir_named_paths(const char *workdir, const char *command);
/* Adds the folders in which @command may be expected to write, and sorts them. */
void workdir_find_places(struct strlist *places, const char *workdir, const char *command);
/* Adds the files that @command names to @hash, so that other input makes another workload. */
bool workdir_hash_inputs(struct hash *hash, const char *workdir, const char *command,
                         struct error *err);
