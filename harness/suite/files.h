/* The files beside a suite that its commands name, as $SUITE/NAME. */
#pragma once

#include "analysis/base/hash.h"

/* Whether @name lies below the suite's folder, and is not written in a roundabout way. */
bool suite_file_name_is_valid(const char *name);
/* Adds the path of each that @text names. @text may be NULL. */
void suite_files_find(struct strlist *paths, const char *text, const char *suite_dir);
/* Adds their content to @hash. */
bool suite_files_hash(struct hash *hash, const char *text, const char *suite_dir,
                      struct error *err);
