/* The recipes that a study stores, as a suite again. They are somebody else's, and run nothing
 * here: whoever goes on to run them shows them first. */
#pragma once

#include "analysis/base/json.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

/* Writes the list of @recipes, each as suite_pack() gave it, to a folder in the @cache, loads them
 * into the empty @suite, and adds the @paths of its files. Their secret variables become
 * placeholders, which secrets_missing() lists unless the environment has them. */
bool suite_unpack(struct suite *suite, struct strlist *paths, json *recipes,
                  const struct cache *cache, struct error *err);
/* All that they hold, but of their files only the names. */
void suite_show_recipes(struct strbuf *out, const json *recipes);
