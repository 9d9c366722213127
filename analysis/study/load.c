#include "analysis/study/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/study/released_labels.h"
#include "analysis/study/released_sentences.h"
#include "analysis/study/samples_file.h"
#include "analysis/study/seal.h"

enum { MAX_WORKLOADS = 10000 };

char *study_target_path(const char *dir, const char *target, const char *file)
{
    return xasprintf("%s/targets/%s/%s", dir, target, file);
}

bool study_load_recipe(json **recipe, const char *dir, const char *target, struct error *err)
{
    enum { MAX_RECIPE_MIB = 64 };
    AUTO_FREE char *path = study_target_path(dir, target, RECIPE_FILE);
    AUTO(strbuf) text = {0};
    if (!path_is_file(path))
        return !path_exists(path) || error_set(err, "%s is no file", path);
    return file_read_limited(path, MAX_RECIPE_MIB, &text, err) &&
           (json_parse(strbuf_text(&text), recipe, err) || error_context(err, "%s", path));
}

/* A study is only data. A link in it could show any file of the reader's, and a pipe would hang. */
static bool check_plain(const char *path, struct error *err)
{
    struct stat info;
    return lstat(path, &info) != 0 || S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) ||
           error_set(err, "%s is a link or a special file (replace it with a copy)", path);
}

static bool check_folder(const char *dir, const char *name, struct error *err)
{
    AUTO_FREE char *folder = path_join(dir, name);
    AUTO(strlist) names = {0};
    if (!check_plain(folder, err) || (path_is_dir(folder) && !dir_list(folder, &names, err)))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!check_folder(folder, names.items[i], err))
            return false;
    return true;
}

/* What a power cut leaves of a file is empty, or has zeros in it. */
static bool is_damaged(const char *path)
{
    AUTO(strbuf) bytes = {0};
    struct error unreadable; /* the caller has its own error for this file */
    return file_read_limited(path, RECORD_FILE_MIB, &bytes, &unreadable) &&
           (!bytes.length || strlen(bytes.data) < bytes.length);
}

static bool load_profile(struct workload_record *workload, const char *dir,
                         struct target_record *target, bool wanted, struct error *err)
{
    AUTO_FREE char *file = profile_file(workload->name);
    AUTO_FREE char *path = study_target_path(dir, target->name, file);
    workload->profiled = path_exists(path);
    if (!workload->profiled || !wanted)
        return true;
    workload->profile = xcalloc(1, sizeof(*workload->profile));
    AUTO_JSON json *stored = NULL;
    if (!record_load_with_json(&profile_type, workload->profile, &stored, NULL, path, err)) {
        if (!is_damaged(path))
            return false;
        strlist_add(&target->damaged_files, file);
        profile_release(workload->profile);
        free(workload->profile);
        workload->profile = NULL;
        return true;
    }
    released_read_profile(workload->profile, stored);
    return profile_check(workload->profile, workload->series.sides, err) ||
           error_context(err, "%s", path);
}

static bool is_complete(const struct workload_record *workload)
{
    bool measured =
        workload->state == WORKLOAD_MEASURING || workload->series.count || workload->first_pairs;
    return workload->doublings <= 32 &&
           (!workload->side_count || workload->side_count == workload->series.sides) &&
           (!measured || (workload->side_count && workload->primary && workload->pairs_per_layout));
}

static bool load_target(struct target_record *target, const char *dir, const char *name,
                        const struct plan *plan, bool with_profiles, struct error *err)
{
    if (!study_name_is_valid(name))
        return error_set(err, "%s/" STUDY_FILE ": '%s' is not a target's name", dir, name);
    AUTO_FREE char *path = study_target_path(dir, name, TARGET_FILE);
    AUTO_JSON json *stored = NULL;
    /* An earlier release may have stored secrets, and no report must show them. */
    if (!record_load_with_json(&target_record_type, target, &stored, secrets_hide_json, path,
                               err)) {
        if (!is_damaged(path))
            return false;
        record_release(&target_record_type, target);
        *target = target_stand_in(name, NOTE(CODE_FILE_DAMAGED, "file", TARGET_FILE), plan);
        strlist_add(&target->damaged_files, TARGET_FILE);
        return true;
    }
    if (target->workload_count > MAX_WORKLOADS)
        return error_set(err, "%s has more than %d workloads, as no study does", path,
                         MAX_WORKLOADS);
    released_read_target(target, plan, stored);
    if (!text_equal(target->name, name))
        return error_set(err, "%s describes '%s', not '%s'", path, target->name, name);
    for (size_t i = 0; i < target->workload_count; i++) {
        struct workload_record *workload = &target->workloads[i];
        if (!study_name_is_valid(workload->name))
            return error_set(err, "%s: '%s' is not a workload's name", path, workload->name);
        if (workload->functions && !changed_functions_are_whole(workload->functions))
            return error_set(err, "%s: the functions of '%s' are incomplete", path, workload->name);
        workload->series.sides = plan->variants.count;
        if (!load_profile(workload, dir, target, with_profiles, err))
            return false;
    }
    AUTO_FREE char *samples = study_target_path(dir, name, SAMPLES_FILE);
    if (!samples_file_load(target, samples, err))
        return false;
    for (size_t i = 0; i < target->workload_count; i++)
        if (!is_complete(&target->workloads[i]))
            return error_set(err, "%s: the record of '%s' is incomplete", path,
                             target->workloads[i].name);
    return true;
}

static bool is_sound(const struct plan *plan)
{
    size_t sides = plan->variants.count;
    const struct factorial *factorial = plan->factorial;
    for (size_t i = 1; i < plan->side_count; i++)
        if (plan->sides[i].origin != plan->sides[0].origin)
            return false;
    if (plan->change &&
        !(sides == CHANGE_SIDES && plan->change->workloads && plan->change->max_slowdown_pct > 0))
        return false;
    const struct policy *policy = plan->policy;
    if (policy ? !(policy->confidence_pct >= 50 && policy->confidence_pct < 100 &&
                   policy->budget_pct > 0)
               : plan->goal == GOAL_DECISIONS)
        return false;
    return sides >= 2 && sides <= MAX_SIDES && plan->margin_pct > 0 &&
           (!plan->side_count || plan->side_count == sides) &&
           (!factorial ||
            MAX(factorial->other, MAX(factorial->baseline_plus, factorial->other_plus)) < sides);
}

static bool load_header(struct study *study, const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, STUDY_FILE);
    if (!path_exists(path))
        return error_set(err,
                         "%s is not a study: it has no " STUDY_FILE
                         " (give the folder that 'fpab run -o' wrote)",
                         dir);
    for (const char *const *name =
             (const char *const[]){STUDY_FILE, SUMMARY_FILE, SEAL_FILE, ALTERED_FILE, PHASES_FILE,
                                   FLAMES_FOLDER, "targets", NULL};
         *name; name++)
        if (!check_folder(dir, *name, err))
            return false;
    AUTO_JSON json *stored = NULL;
    bool loaded = record_load_with_json(&study_type, study, &stored, secrets_hide_json, path, err);
    /* A later format may fail to load for any reason; its number is the real one. */
    if (study->format > STUDY_FORMAT)
        return error_set(err,
                         "%s has format %" PRIu64 ", and this fpab reads up to %d: "
                         "use a newer fpab",
                         path, study->format, STUDY_FORMAT);
    if (!loaded)
        return false;
    if (!study->format || !is_sound(&study->plan))
        return error_set(err, "%s: the format number or the plan is missing or damaged", path);
    for (size_t i = 0; i < study->plan.variants.count; i++)
        if (!study_name_is_valid(study->plan.variants.items[i]))
            return error_set(err, "%s: '%s' is not a variant's name", path,
                             study->plan.variants.items[i]);
    return true;
}

static bool load(struct study *study, const char *dir, bool with_profiles, struct error *err)
{
    if (!load_header(study, dir, err))
        return false;
    study->phases = phases_load(dir);
    for (size_t i = 0; i < study->plan.targets.count; i++)
        if (!load_target(ARRAY_PUSH(study->targets, study->target_count), dir,
                         study->plan.targets.items[i], &study->plan, with_profiles, err))
            return false;
    if (!study->plan.side_count || study->plan.sides_derived)
        released_derive_sides(study);
    return true;
}

bool study_load(struct study *study, const char *dir, struct error *err)
{
    return load(study, dir, true, err);
}

bool study_load_samples(struct study *study, const char *dir, struct error *err)
{
    return load(study, dir, false, err);
}

static bool add_if_study(struct strlist *paths, const char *dir)
{
    AUTO_FREE char *header = path_join(dir, STUDY_FILE);
    if (!path_exists(header))
        return false;
    strlist_add(paths, dir);
    return true;
}

bool studies_find(struct strlist *paths, const struct strlist *dirs, struct error *err)
{
    for (size_t d = 0; d < dirs->count; d++) {
        const char *dir = dirs->items[d];
        AUTO(strlist) names = {0};
        size_t before = paths->count;
        if (!add_if_study(paths, dir) && path_is_dir(dir) && !dir_list(dir, &names, err))
            return false;
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *path = path_join(dir, names.items[i]);
            add_if_study(paths, path);
        }
        if (paths->count == before)
            return error_set(
                err,
                "%s is neither a study nor a folder of studies: a folder without " STUDY_FILE
                " is not a study (give the one that 'fpab run -o' wrote)",
                dir);
    }
    return true;
}

bool study_refuse_check(const struct study *study, const char *dir, struct error *err)
{
    AUTO_FREE char *word = text_shell_word(dir);
    return !study->plan.change ||
           error_set(err,
                     "%s checks a change between two commits, and says nothing of one package "
                     "alone: print it with 'fpab check %s', or make a study with 'fpab run'",
                     dir, word);
}

bool studies_drop_checks(struct strlist *paths, struct error *err)
{
    struct strlist kept = {0};
    for (size_t i = 0; i < paths->count; i++) {
        AUTO(study) header = {0};
        AUTO_FREE char *path = path_join(paths->items[i], STUDY_FILE);
        struct error unreadable; /* whoever loads the study will say so */
        if (!record_load(&study_type, &header, path, &unreadable) ||
            study_refuse_check(&header, paths->items[i], err))
            strlist_add(&kept, paths->items[i]);
    }
    bool any = kept.count || !paths->count;
    strlist_release(paths);
    *paths = kept;
    return any;
}

/* Swaps the first of @count items with number @side, if there is one. */
static void swap(void *items, size_t count, size_t size, size_t side)
{
    for (char *first = items, *at = items; side < count && at < first + size; at++) {
        char byte = *at;
        *at = at[side * size];
        at[side * size] = byte;
    }
}

#define SWAP(items, count, side) swap((items), (count), sizeof(*(items)), (side))

static void swap_series(struct series *series, size_t side)
{
    for (size_t pair = 0; pair < series->count; pair++) {
        uint8_t *order = series->pairs[pair].order;
        for (size_t i = 0; i < series->sides; i++)
            order[i] = order[i] == side ? 0 : order[i] ? order[i] : (uint8_t)side;
        SWAP(series->pairs[pair].offsets, series->sides, side);
        SWAP(series->pairs[pair].gauge_ns, series->sides, side);
        for (size_t i = 0; i < series->column_count; i++)
            SWAP(series->columns[i].values + pair * series->sides, series->sides, side);
    }
}

static void swap_workload(struct workload_record *workload, size_t side)
{
    struct profile *profile = workload->profile;
    SWAP(workload->sides, workload->side_count, side);
    swap_series(&workload->series, side);
    for (size_t i = 0; i < workload->rounding_count; i++)
        SWAP(workload->roundings[i].steps.items, workload->roundings[i].steps.count, side);
    if (!profile)
        return;
    SWAP(profile->sides, profile->side_count, side);
    for (size_t i = 0; i < profile->function_count; i++)
        SWAP(profile->functions[i].sides, profile->functions[i].side_count, side);
}

/* A factorial stays one if its two plain sides change places. */
static void swap_factorial(struct plan *plan, size_t side)
{
    struct factorial *old = plan->factorial;
    if (!side)
        return;
    plan->factorial = old && old->other == side
                          ? factorial_new(side, old->other_plus, old->baseline_plus, old->addition)
                          : factorial_find(plan->sides, plan->side_count);
    factorial_free(old);
}

bool baseline_choose(struct study *study, const char *name, struct error *err)
{
    struct strlist *variants = &study->plan.variants;
    int found = text_index(name, (const char *const *)variants->items);
    AUTO_FREE char *hint = text_suggest(name, variants);
    if (found < 0)
        return error_set(err, "the study has no variant '%s' (%s)", name, hint);
    size_t side = (size_t)found;
    SWAP(variants->items, variants->count, side);
    SWAP(study->plan.sides, study->plan.side_count, side);
    swap_factorial(&study->plan, side);
    for (size_t t = 0; t < study->target_count; t++) {
        struct target_record *target = &study->targets[t];
        SWAP(target->builds, target->build_count, side);
        for (size_t i = 0; i < target->use_count; i++)
            SWAP(target->uses[i].builds, target->uses[i].build_count, side);
        for (size_t i = 0; i < target->workload_count; i++)
            swap_workload(&target->workloads[i], side);
    }
    return true;
}
