/* A target as a suite of its own, in JSON, which is what a study keeps so that it can be repeated
 * from the study alone. */
#pragma once

#include "harness/suite/pack_files.h"
#include "harness/suite/suite.h"

/* Target number @index, then those that it uses, and the definitions that the @variants need.
 * Its commands are as they were written, but for the placeholders of secrets_conceal(). */
json *suite_pack(const struct suite *suite, size_t index, const struct strlist *variants);
