#include "analysis/study/merge.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "analysis/study/released_labels.h"
#include "analysis/study/seal.h"

struct merger {
    struct study whole;
    struct strlist origins; /* the folder of each target */
    struct index places;    /* of the targets, by name */
    struct index suites;    /* those of the whole study's plan */
    struct strlist altered;
    /* For each compiler and root that a recipe asked for: what it got, and in which study. */
    struct index asked;
    struct strlist got, got_in;
    const char *first;
};

static void merger_release(struct merger *merger)
{
    study_release(&merger->whole);
    strlist_release(&merger->origins);
    index_release(&merger->places);
    index_release(&merger->suites);
    strlist_release(&merger->altered);
    index_release(&merger->asked);
    strlist_release(&merger->got);
    strlist_release(&merger->got_in);
}

/* A study without recipes is taken to have asked for the defaults. */
static char *asked_by(const struct target_record *target, const char *dir)
{
    AUTO_JSON json *recipe = NULL;
    struct error absent; /* which leaves the recipe NULL */
    study_load_recipe(&recipe, dir, target->name, &absent);
    const json *own = json_first(json_get(recipe, "targets"));
    return xasprintf("%s\n%s", text_or_unknown(json_as_string(json_get(own, "compiler"))),
                     text_or_unknown(target->later_root ? target->later_root
                                                        : json_as_string(json_get(own, "root"))));
}

/* Fails if a target of the @study in @dir asked for the same compiler and root as one of an earlier
 * study, and got others. */
static bool check_tools(struct merger *merger, const struct study *study, const char *dir,
                        struct error *err)
{
    for (const struct target_record *target = study->targets;
         target < study->targets + study->target_count; target++) {
        if (!target->build_count)
            continue;
        AUTO_FREE char *asked = asked_by(target, dir);
        AUTO_FREE char *got = xasprintf("%s%s%s", released_c_compiler(&target->builds[0]),
                                        target->root ? " in the root " : "",
                                        target->root ? target->root->release : "");
        size_t place = index_get_or_set(&merger->asked, asked, merger->got.count);
        if (place == merger->got.count) {
            strlist_add(&merger->got, got);
            strlist_add(&merger->got_in, dir);
        } else if (!text_equal(got, merger->got.items[place]) &&
                   !text_equal(dir, merger->got_in.items[place])) {
            return error_set(err,
                             "%s is incompatible with %s: it was built by %.200s, not by %.200s "
                             "(run the shards on one kind of system, or give each the same --root "
                             "RELEASE)",
                             dir, merger->got_in.items[place], got, merger->got.items[place]);
        }
    }
    return true;
}

static bool check_plan(const struct merger *merger, const struct plan *plan, const char *dir,
                       struct error *err)
{
    static const char *const shared[] = {
        "variants", "pairs",   "precision_pct", "time_limit_s", "margin_pct",
        "schedule", "layouts", "flag_set",      "shards",       "all_targets",
        "goal",     "policy",  "root",          "compiler",     "least_units"};
    AUTO_JSON json *ours = record_to_json(&plan_type, &merger->whole.plan);
    AUTO_JSON json *theirs = record_to_json(&plan_type, plan);
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        AUTO_FREE char *a = text_chomp(json_print(json_get(ours, shared[i]), false));
        AUTO_FREE char *b = text_chomp(json_print(json_get(theirs, shared[i]), false));
        if (!text_equal(a, b))
            return error_set(err,
                             "%s is incompatible with %s: its %s is %.200s, not %.200s (run it "
                             "again with the same suites and options)",
                             dir, merger->first, shared[i], b, a);
    }
    for (size_t i = 0; i < plan->side_count && !merger->whole.plan.sides_derived; i++)
        if (!side_facts_equal(&plan->sides[i], &merger->whole.plan.sides[i]))
            return error_set(err,
                             "%s is incompatible with %s: its variant '%s' is defined otherwise "
                             "(run it again with the same suites)",
                             dir, merger->first, plan->variants.items[i]);
    return true;
}

static bool take_targets(struct merger *merger, struct study *part, const char *dir,
                         struct error *err)
{
    struct study *whole = &merger->whole;
    for (size_t t = 0; t < part->target_count; t++) {
        struct target_record *target = &part->targets[t];
        size_t earlier = index_get_or_set(&merger->places, target->name, whole->target_count);
        if (earlier < whole->target_count)
            return error_set(err,
                             "duplicate: both %s and %s have the target '%s' (leave one out, "
                             "without regard to its result)",
                             merger->origins.items[earlier], dir, target->name);
        if (!target->merged) {
            record_copy(&machine_type, &target->machine, &part->machine);
            target->seed = part->plan.seed;
            target->merged = true;
        }
        strlist_add(&whole->plan.targets, target->name);
        strlist_add(&merger->origins, dir);
        *ARRAY_PUSH(whole->targets, whole->target_count) = *target;
        *target = (struct target_record){0};
    }
    return true;
}

static bool add_study(struct merger *merger, const char *dir, struct error *err)
{
    AUTO(study) part = {0};
    struct study *whole = &merger->whole;
    if (!study_load(&part, dir, err) || !study_refuse_check(&part, dir, err))
        return false;
    if (!merger->first) {
        merger->first = dir;
        record_copy(&study_type, whole, &part);
        strlist_release(&whole->plan.targets);
        merger->suites = index_of_list(&whole->plan.suites);
        whole->phases = (struct phases){.known = true};
    }
    phases_add(&whole->phases, &part.phases);
    whole->plan.adjusts |= part.plan.adjusts;
    whole->plan.sides_derived |= part.plan.sides_derived;
    if (part.started && whole->started && strcmp(part.started, whole->started) < 0)
        string_replace(&whole->started, xstrdup(part.started));
    for (size_t i = 0; i < part.plan.suites.count; i++)
        if (index_set(&merger->suites, part.plan.suites.items[i], i) == NOT_INDEXED)
            strlist_add(&whole->plan.suites, part.plan.suites.items[i]);
    return seal_find_changes(&merger->altered, dir, err) &&
           check_plan(merger, &part.plan, dir, err) && check_tools(merger, &part, dir, err) &&
           take_targets(merger, &part, dir, err);
}

/* Puts the targets back in the suite's order, with stand-ins for those that are missing. */
static bool restore_order(struct merger *merger, struct error *err)
{
    struct study *whole = &merger->whole;
    const struct strlist *all = &whole->plan.all_targets;
    for (size_t i = 0; i < all->count; i++) {
        size_t found = index_get(&merger->places, all->items[i]);
        if (!study_name_is_valid(all->items[i]))
            return error_set(err, "%s: '%s' is not a target's name", merger->first, all->items[i]);
        if (found == NOT_INDEXED || found < i) {
            found = whole->target_count;
            *ARRAY_PUSH(whole->targets, whole->target_count) = shards_stand_in(&whole->plan, i);
            strlist_add(&merger->origins, "");
        }
        struct target_record target = whole->targets[found];
        char *origin = merger->origins.items[found];
        whole->targets[found] = whole->targets[i];
        merger->origins.items[found] = merger->origins.items[i];
        whole->targets[i] = target;
        merger->origins.items[i] = origin;
        index_set(&merger->places, whole->targets[found].name, found);
        index_set(&merger->places, target.name, i);
    }
    strlist_release(&whole->plan.targets);
    for (size_t t = 0; t < whole->target_count; t++)
        strlist_add(&whole->plan.targets, whole->targets[t].name);
    whole->plan.shard = 0;
    return true;
}

static bool copy_files(const char *from, const char *to, const char *target, struct error *err)
{
    AUTO_FREE char *folder = study_target_path(from, target, "");
    AUTO(strlist) names = {0};
    if (!dir_list(folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = study_target_path(from, target, names.items[i]);
        AUTO_FREE char *copy = study_target_path(to, target, names.items[i]);
        struct stat info;
        if (!text_equal(names.items[i], TARGET_FILE) && lstat(source, &info) == 0 &&
            S_ISREG(info.st_mode) && !file_copy(source, copy, err))
            return false;
    }
    return true;
}

bool merge_studies(struct store *store, const struct strlist *dirs, const char *output,
                   struct error *err)
{
    AUTO(merger) merger = {0};
    for (size_t i = 0; i < dirs->count; i++)
        if (!add_study(&merger, dirs->items[i], err))
            return false;
    if (merger.whole.plan.sides_derived)
        released_derive_sides(&merger.whole);
    if ((merger.whole.plan.shards && !restore_order(&merger, err)) ||
        !store_create(store, output, &merger.whole, err))
        return false;
    for (size_t t = 0; t < merger.whole.target_count; t++)
        if (*merger.origins.items[t] &&
            !copy_files(merger.origins.items[t], output, merger.whole.targets[t].name, err))
            return false;
    return seal_note_altered(output, &merger.altered, err);
}
