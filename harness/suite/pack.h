/* Writes a target as a suite of its own, in JSON. A study keeps this "recipe" for each target, so
 * that it can be repeated from the study alone. unpack.h reads recipes back. */
#pragma once

#include "analysis/base/json.h"
#include "harness/suite/suite.h"

/* The keys under which a target in a recipe lists its files, and the names of those left out. */
#define PACKED_FILES_KEY "x-files"
#define UNPACKED_FILES_KEY "x-files-left-out"

/* Returns the recipe of target number @index, which the caller frees. It holds that target, those
 * that it uses, and the suite's own variants that are part of @variants. Secrets in commands become
 * the placeholders of secrets_conceal(). The files that commands name as $SUITE/NAME are included,
 * unless they are hidden, private, too large, outside the suite's folder, or hold a secret. */
json *suite_pack(const struct suite *suite, size_t index, const struct strlist *variants);
/* Whether the measured target of @recipe holds the file $SUITE/@name. */
bool pack_holds_file(const json *recipe, const char *name);
/* Whether the filter of secrets.h finds a secret in the @content of a file, which may be binary. */
bool pack_finds_secret(const struct strbuf *content);
