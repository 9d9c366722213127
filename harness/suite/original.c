#include "harness/suite/original.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/files/redact.h"
#include "harness/suite/bundled_inputs.h"
#include "harness/suite/locations.h"
#include "harness/suite/pack.h"
#include "harness/suite/pin.h"
#include "harness/suite/shipped.h"
#include "harness/suite/unpack.h"

static bool is_wanted(const struct original *original, const struct target_record *target)
{
    for (size_t w = 0; w < target->workload_count; w++)
        if (study_selects(original->only, target->name, target->workloads[w].name))
            return true;
    return false;
}

/* Adds the recipe of each wanted target that has one. */
static bool read_recipes(json *recipes, const struct original *original, struct error *err)
{
    for (size_t t = 0; t < original->study->target_count; t++) {
        const struct target_record *target = &original->study->targets[t];
        json *recipe = NULL;
        if (is_wanted(original, target) &&
            !study_load_recipe(&recipe, original->dir, target->name, err))
            return false;
        if (recipe)
            json_push(recipes, recipe);
    }
    return true;
}

/* Of the target that it measures. */
static const char *name_of(const json *recipe)
{
    return text_or_unknown(json_as_string(json_get(recipe_target(recipe), "name")));
}

static void add_shipped(struct strlist *paths, const char *typed)
{
    AUTO_FREE char *name = text_replace(path_base(typed), ".yaml", "");
    AUTO_FREE char *path = shipped_file(name);
    if (path)
        strlist_add_unique(paths, path);
}

/* Loads the shipped suites at @paths, as a study's @stored plan left them. */
static bool load_as_planned(struct suite *suite, const struct strlist *paths,
                            const struct plan *stored)
{
    struct plan plan = *stored;
    plan.shard = 0;
    plan.compiler = plan_usual_compiler(&plan);
    struct error not_those;
    return paths->count && suite_load(suite, paths, &not_those) &&
           suite_select(suite, &plan.only, &not_those) && pin_to_plan(suite, &plan, &not_those);
}

static bool has_recipe(const struct suite *suite, const json *recipe, const struct plan *plan)
{
    size_t place = suite_find(suite, name_of(recipe));
    if (place >= suite->count)
        return false;
    AUTO_JSON json *shipped = suite_pack(suite, place, &plan->variants);
    AUTO_FREE char *ours = json_print(shipped, false);
    AUTO_FREE char *theirs = json_print(recipe, false);
    return text_equal(ours, theirs);
}

/* Adds the @paths of the shipped suites with the names of the study's suites or targets. A study
 * without @recipes can only be repeated by those. */
static bool is_shipped(struct strlist *paths, const json *recipes, const struct original *original)
{
    const struct plan *plan = &original->study->plan;
    for (size_t i = 0; i < plan->suites.count; i++)
        add_shipped(paths, plan->suites.items[i]);
    for (size_t i = 0; i < plan->targets.count; i++)
        add_shipped(paths, plan->targets.items[i]);
    AUTO(suite) suite = {0};
    if (!load_as_planned(&suite, paths, plan))
        return paths->count && !json_first(recipes);
    JSON_EACH (recipe, recipes)
        if (!has_recipe(&suite, recipe, plan))
            return false;
    return true;
}

char *original_find_shipped(const struct study *study, const char *dir, const char *target)
{
    AUTO_JSON json *recipe = NULL;
    struct error damaged;
    if (!study_load_recipe(&recipe, dir, target, &damaged))
        return NULL;
    AUTO(strlist) names = {0};
    if (recipe)
        strlist_add(&names, target);
    strlist_extend(&names, &study->plan.suites);
    for (size_t i = 0; i < names.count; i++) {
        AUTO(strlist) paths = {0};
        AUTO(suite) suite = {0};
        add_shipped(&paths, names.items[i]);
        /* Without a recipe to compare, only a bare name tells that the suite was the shipped one.
         */
        if (load_as_planned(&suite, &paths, &study->plan) &&
            (recipe ? has_recipe(&suite, recipe, &study->plan)
                    : !strpbrk(names.items[i], "/.") && suite_find(&suite, target) < suite.count))
            return text_replace(path_base(paths.items[0]), ".yaml", "");
    }
    return NULL;
}

/* NULL unless a @source names a local file or folder, and else its key. */
static const char *local_key(const json *source)
{
    for (enum source_kind kind = 0; kind < SOURCE_KINDS; kind++)
        if (source_is_local(source_kind_names[kind],
                            json_as_string(json_get(source, source_kind_names[kind]))))
            return source_kind_names[kind];
    return NULL;
}

/* A study never holds a source. Gives a local source of the target @name its whole path, among the
 * @inputs of a bundle or in the suite's @folders. Returns whether it may be had. */
static bool find_source(json *source, const char *name, const char *inputs,
                        const struct strlist *folders)
{
    const char *key = local_key(source);
    if (!key)
        return true;
    const char *location = json_as_string(json_get(source, key));
    AUTO_FREE char *place = source_bundled_path(key, location, name);
    AUTO_FREE char *bundled = inputs ? path_join(inputs, place) : NULL;
    AUTO_FREE char *real = bundled && path_exists(bundled)
                               ? xstrdup(bundled)
                               : locations_find_local(location, folders);
    if (real)
        json_replace(source, key, json_string(real));
    return real != NULL;
}

/* The same for all prebuilt files. Returns the first that is not here, or NULL. */
static char *find_prebuilt(json *target, const struct strlist *folders)
{
    json *sides = json_object();
    char *lacking = NULL;
    JSON_EACH (side, json_get(target, "prebuilt")) {
        json *paths = json_set(sides, text_or_unknown(json_key(side)), json_array());
        JSON_EACH (path, side) {
            const char *location = text_or_unknown(json_as_string(path));
            AUTO_FREE char *real = locations_find_local(location, folders);
            json_push(paths, json_string(real ? real : location));
            if (!real && !lacking)
                lacking = xstrdup(location);
        }
    }
    if (json_first(sides))
        json_replace(target, "prebuilt", sides);
    else
        json_free_at(&sides);
    return lacking;
}

static void find_sources(struct original_suite *found, json *recipes,
                         const struct original *original, const char *inputs,
                         const struct cache *cache)
{
    AUTO(strlist)
    folders = locations_suite_folders(cache, original->dir, &original->study->plan.suites);
    JSON_EACH (recipe, recipes)
        JSON_EACH (target, json_get(recipe, "targets")) {
            const json *sources = json_get(target, "source"), *first = json_first(sources);
            const char *name = name_of(recipe);
            bool any = !first;
            JSON_EACH (source, sources)
                any |= find_source((json *)source,
                                   text_or_unknown(json_as_string(json_get(target, "name"))),
                                   inputs, &folders);
            AUTO_FREE char *lacking =
                any ? find_prebuilt((json *)target, &folders)
                    : xstrdup(json_as_string(json_get(first, local_key(first))));
            if (!lacking)
                continue;
            strlist_add(&found->sourceless, name);
            strlist_take(&found->missed,
                         xasprintf("%s: its source is '%s', which is neither in the study nor here "
                                   "(get it from the study's author, and put it in this folder)",
                                   name, lacking));
        }
}

/* Whether a bundle has brought the @files, which a recipe lists as left out for the target @name.
 */
static bool has_files(const struct suite *suite, const char *name, const char *files)
{
    size_t place = suite_find(suite, name);
    AUTO(strlist) each = {0};
    strlist_split(&each, files, " ");
    for (size_t i = 0; i < each.count; i++) {
        const char *own = place < suite->count ? path_below(each.items[i], "$SUITE") : NULL;
        AUTO_FREE char *path = own ? path_join(suite->targets[place].dir, own) : NULL;
        if (!path || !path_is_file(path))
            return false;
    }
    return true;
}

static void note_left_out(struct original_suite *found, const json *recipes)
{
    JSON_EACH (recipe, recipes)
        JSON_EACH (target, json_get(recipe, "targets")) {
            const char *files = json_as_string(json_get(target, UNPACKED_FILES_KEY));
            if (files && !has_files(&found->suite, name_of(recipe), files))
                strlist_take(&found->missed,
                             xasprintf("%s: the study lacks %s (get the suite from its author, and "
                                       "name it after the study)",
                                       name_of(recipe), files));
        }
}

/* Leads the @recipes to the @inputs of a bundle, if there is one. */
static bool find_inputs(json *recipes, const struct original *original, const char *inputs,
                        struct error *err)
{
    JSON_EACH (recipe, recipes) {
        if (inputs && !bundled_inputs_redirect((json *)recipe, inputs, err))
            return false;
        const char *workdir = recipe_workdir(recipe);
        AUTO_FREE char *restored = workdir ? secrets_restore(workdir) : NULL;
        AUTO_FREE char *path = restored ? redact_restore_home(restored) : NULL;
        if (path && !path_is_dir(path))
            return error_set(err,
                             "the commands of %s ran in their author's folder %s, and there is no "
                             "folder of that name here (ask the author for a bundle with their "
                             "inputs, which 'fpab decide STUDY --bundle FILE.tar.gz' makes)",
                             original->dir, workdir);
    }
    return true;
}

/* Whether a suite that the user named defines the target @name just as the study does. */
static bool is_as_stored(const struct suite *suite, const struct original *original,
                         const char *name)
{
    AUTO_JSON json *recipe = NULL;
    struct error damaged;
    return study_load_recipe(&recipe, original->dir, name, &damaged) && recipe &&
           has_recipe(suite, recipe, &original->study->plan);
}

static bool check_inputs(struct original_suite *found, const struct original *original,
                         const char *inputs, struct error *err)
{
    for (size_t t = 0; t < original->study->target_count; t++) {
        const struct target_record *record = &original->study->targets[t];
        size_t place = suite_find(&found->suite, record->name);
        if (place < found->suite.count &&
            (!original->suites->count || is_as_stored(&found->suite, original, record->name)) &&
            !bundled_inputs_check(&found->suite.targets[place], record, inputs, &found->missed,
                                  err))
            return false;
    }
    return true;
}

static bool load(struct original_suite *found, const struct original *original,
                 const struct cache *cache, struct error *err)
{
    AUTO_JSON json *recipes = json_array();
    strlist_extend(&found->paths, original->suites);
    if (!original->suites->count && !read_recipes(recipes, original, err))
        return false;
    if (original->suites->count || is_shipped(&found->paths, recipes, original))
        return suite_load(&found->suite, &found->paths, err) &&
               check_inputs(found, original, NULL, err);
    strlist_release(&found->paths);
    AUTO_FREE char *typed = strlist_join(&original->study->plan.suites, " ");
    if (!json_first(recipes))
        return error_set(err,
                         "%s holds no recipes, and its suite does not come with fpab: get that "
                         "from its author and name it, as in 'fpab replicate %s %s -o DIR'",
                         original->dir, original->dir, typed);
    AUTO_FREE char *inputs = bundled_inputs_folder(original->dir);
    if (!find_inputs(recipes, original, inputs, err))
        return false;
    find_sources(found, recipes, original, inputs, cache);
    if (!suite_unpack(&found->suite, &found->paths, recipes, cache, err) ||
        !check_inputs(found, original, inputs, err))
        return error_context(err, "%s", original->dir);
    suite_show_recipes(&found->foreign, recipes);
    AUTO_FREE char *root = path_dir(found->paths.items[0]);
    strbuf_printf(&found->foreign, "The recipes, and any files that they name, are in %s\n", root);
    note_left_out(found, recipes);
    return true;
}

static bool has_workload(const struct target *target, const char *name)
{
    for (size_t w = 0; w < target->workload_count; w++)
        if (text_equal(target->workloads[w].name, name))
            return true;
    return false;
}

/* Returns how many of its workloads it selects. */
static size_t select_target(struct original_suite *found, const struct original *original,
                            const struct target_record *record)
{
    size_t place = suite_find(&found->suite, record->name);
    const struct target *target = place < found->suite.count ? &found->suite.targets[place] : NULL;
    if (!target) {
        strlist_take(&found->missed, xasprintf("%s: there is no recipe for it", record->name));
        return 0;
    }
    AUTO_FREE char *name = text_literal_glob(record->name);
    AUTO(strlist) globs = {0};
    for (size_t w = 0; w < record->workload_count; w++) {
        const char *own = record->workloads[w].name;
        AUTO_FREE char *literal = text_literal_glob(own);
        if (!study_selects(original->only, record->name, own))
            continue;
        if (has_workload(target, own))
            strlist_take(&globs, xasprintf("%s/%s", name, literal));
        else
            strlist_take(&found->missed,
                         xasprintf("%s/%s: the suite has no such workload", record->name, own));
    }
    if (globs.count && globs.count == target->workload_count)
        strlist_take(&found->only, xasprintf("%s/*", name));
    else
        strlist_extend(&found->only, &globs);
    pin_to_record(&found->suite, record);
    return globs.count;
}

bool original_suite_find(struct original_suite *found, const struct original *original,
                         const struct cache *cache, struct error *err)
{
    if (!load(found, original, cache, err))
        return false;
    size_t selected = 0, all = 0;
    for (size_t t = 0; t < original->study->target_count; t++)
        if (is_wanted(original, &original->study->targets[t]) &&
            !strlist_has(&found->sourceless, original->study->targets[t].name))
            selected += select_target(found, original, &original->study->targets[t]);
    for (size_t t = 0; t < found->suite.count; t++)
        all += found->suite.targets[t].workload_count;
    if (selected == all && !original->only->count)
        strlist_release(&found->only);
    AUTO_FREE char *why = strlist_join(&found->missed, "\n  ");
    return selected || error_set(err, "nothing of %s can be repeated:\n  %s", original->dir, why);
}

void original_suite_release(struct original_suite *found)
{
    suite_release(&found->suite);
    strlist_release(&found->paths);
    strlist_release(&found->only);
    strbuf_release(&found->foreign);
    strlist_release(&found->missed);
    strlist_release(&found->sourceless);
}
