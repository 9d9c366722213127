/* The files beside a suite that its commands name, as $SUITE/NAME. */
#pragma once

#include "analysis/base/hash.h"

/* Whether @name is a relative path without an empty, "." or ".." part. */
bool suite_file_name_is_valid(const char *name);
/* Adds the path of each file that @text names to @paths. If there is no such file, as for a
 * pattern, the nearest folder that exists stands in for it. @text may be NULL. */
void suite_files_find(struct strlist *paths, const char *text, const char *suite_dir);
/* Adds the content of the files that @text names to @hash. Fails if one cannot be read. */
bool suite_files_hash(struct hash *hash, const char *text, const char *suite_dir,
                      struct error *err);
