/* The files beside a suite that go into a study with a target's recipe. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/base/strlist.h"

/* Lists the files themselves, and the names of those that are left out. */
#define PACKED_FILES_KEY "x-files"
#define UNPACKED_FILES_KEY "x-files-left-out"

enum { PACKED_FILES_KIB = 1024 };

/* Adds the files and folders at @paths to the @target of a recipe. It leaves out what is hidden, a
 * key, too large, or outside the suite's folder @dir, also by way of a link, and any file that has
 * a secret in it. */
void pack_files(json *target, const struct strlist *paths, const char *dir);
