/* Turns the recipes that a study stores (see pack.h) into a suite again. Nothing is run here. The
 * recipes may be a stranger's, so a caller must show them to the user before it runs them. */
#pragma once

#include "analysis/base/json.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

/* The name of each suite file that it writes. No packed file is hidden, so none has this name. */
#define UNPACKED_SUITE_FILE ".recipe.yaml"

/* Writes the list of @recipes, each as suite_pack() gave it, to a folder in the @cache, loads them
 * into the empty @suite, and adds the @paths of its files. Their secret variables become
 * placeholders, which secrets_missing() lists unless the environment has them. */
bool suite_unpack(struct suite *suite, struct strlist *paths, json *recipes,
                  const struct cache *cache, struct error *err);
/* Adds all that the @recipes hold to @out, as readable text. Of their files it gives only names. */
void suite_show_recipes(struct strbuf *out, const json *recipes);
