/* A target as a suite of its own, in JSON, which is what a study keeps so that it can be repeated
 * from the study alone.
 *
 * Under x-files it holds what its commands name as $SUITE/NAME, and under x-files-left-out the
 * names of what is too large, a link, or outside the suite's folder. */
#pragma once

#include "analysis/base/json.h"
#include "harness/suite/suite.h"

#define PACKED_FILES_KEY "x-files"
#define UNPACKED_FILES_KEY "x-files-left-out"

enum { PACKED_FILES_KIB = 1024 };

/* Target number @index, then those that it uses, and the definitions that the @variants need.
 * It holds neither passwords nor this user's name. */
json *suite_pack(const struct suite *suite, size_t index, const struct strlist *variants);
