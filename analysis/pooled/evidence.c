#include "analysis/pooled/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/pooled/commands.h"
#include "analysis/pooled/pooled.h"
#include "analysis/study/load.h"

/* A study, and what tells it from a copy after its samples are freed. */
struct loaded {
    struct sitting sitting;
    struct strlist
        targets; /* a fingerprint of each, which a copy shares; "" if it has no samples */
    size_t pairs;
    bool profiled;
};

static void sitting_release(struct sitting *sitting)
{
    findings_release(&sitting->findings);
    study_release(&sitting->study);
    free(sitting->dir);
    free(sitting->name);
    free(sitting->copied);
    strlist_release(&sitting->missing);
    strlist_release(&sitting->renames);
}

static bool read_study(struct sitting *sitting, bool whole, const struct evidence_options *options,
                       struct error *err)
{
    struct study *study = &sitting->study;
    sitting->whole = whole;
    if (!(whole ? study_load : study_load_samples)(study, sitting->dir, err))
        return false;
    commands_rename(sitting);
    if (options->baseline && !baseline_choose(study, options->baseline, err))
        return error_context(err, "%s", sitting->dir);
    AUTO(index) missing = index_of_list(&sitting->missing);
    for (size_t i = 0; i < study->plan.all_targets.count; i++)
        if (index_has(&missing, study->plan.all_targets.items[i]))
            *ARRAY_PUSH(study->targets, study->target_count) = shards_stand_in(&study->plan, i);
    sitting->copied = xcalloc(study->target_count, sizeof(bool));
    return true;
}

static void make_findings(struct sitting *sitting, const struct evidence_options *options)
{
    struct study *study = &sitting->study;
    sitting->findings =
        findings_of(study, options->margin_pct > 0 ? options->margin_pct : study->plan.margin_pct);
    for (size_t t = 0; !sitting->whole && t < study->target_count; t++)
        for (size_t w = 0; w < study->targets[t].workload_count; w++)
            series_drop_pairs(&study->targets[t].workloads[w].series);
}

/* A study that was copied, merged or added to still begins with the same pair. */
static char *fingerprint_of(const struct study *study, const struct target_record *target)
{
    const struct workload_record *first = target->workloads, *end = first + target->workload_count;
    while (first < end && !first->series.count)
        first++;
    if (first == end)
        return xstrdup("");
    const struct series *series = &first->series;
    const struct machine *machine = target_machine(study, target);
    uint64_t seed = target_seed(study, target);
    struct hash hash;
    hash_init(&hash);
    hash_add(&hash, &seed, sizeof(seed));
    const char *const names[] = {target->name, first->name, machine->arch, machine->cpu_model};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hash_add_text(&hash, names[i]);
    const struct column *column = series_column(series, first->primary ? first->primary : "");
    if (column)
        hash_add(&hash, column->values, series->sides * sizeof(double));
    return hash_finish(&hash);
}

static void take_fingerprints(struct loaded *loaded)
{
    const struct study *study = &loaded->sitting.study;
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *target = &study->targets[t];
        strlist_take(&loaded->targets, fingerprint_of(study, target));
        for (size_t w = 0; w < target->workload_count; w++) {
            loaded->pairs += target->workloads[w].series.count;
            loaded->profiled |= target->workloads[w].profiled;
        }
    }
}

static int by_fullness(const void *left, const void *right)
{
    const struct loaded *a = left, *b = right;
    if (a->pairs != b->pairs)
        return a->pairs > b->pairs ? -1 : 1;
    return a->profiled != b->profiled ? b->profiled - a->profiled
                                      : strcmp(a->sitting.dir, b->sitting.dir);
}

static int by_time(const void *left, const void *right)
{
    const struct sitting *a = left, *b = right;
    int order = strcmp(text_or_unknown(a->study.started), text_or_unknown(b->study.started));
    order = order ? order : COMPARE(a->study.plan.seed, b->study.plan.seed);
    return order ? order : strcmp(a->dir, b->dir);
}

/* Notes which of its targets are @seen already, and returns whether it adds anything. */
static bool is_fresh(struct loaded *loaded, struct index *seen)
{
    bool fresh = false;
    for (size_t t = 0; t < loaded->targets.count; t++)
        if (*loaded->targets.items[t]) {
            loaded->sitting.copied[t] = index_set(seen, loaded->targets.items[t], t) != NOT_INDEXED;
            fresh |= !loaded->sitting.copied[t];
        }
    AUTO_FREE char *header = record_print(&study_type, &loaded->sitting.study, false);
    return (index_set(seen, header, 0) == NOT_INDEXED && !loaded->pairs) || fresh;
}

/* Of a study and its copies, the one with the most samples stays. */
static bool read_all(struct evidence *evidence, const struct strlist *paths,
                     const struct evidence_options *options, struct error *err)
{
    AUTO_FREE struct loaded *all = xcalloc(paths->count, sizeof(*all));
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        struct sitting *sitting = &all[i].sitting;
        sitting->dir = xstrdup(paths->items[i]);
        AUTO_FREE char *real = realpath(sitting->dir, NULL);
        sitting->name = xstrdup(path_base(real ? real : sitting->dir));
        ok = read_study(sitting, options->whole || paths->count == 1, options, err);
        if (ok) {
            take_fingerprints(&all[i]);
            make_findings(sitting, options);
        }
    }
    if (ok)
        qsort(all, paths->count, sizeof(*all), by_fullness);
    AUTO(index) seen = {0};
    for (size_t i = 0; i < paths->count; i++) {
        if (ok && is_fresh(&all[i], &seen))
            *ARRAY_PUSH(evidence->sittings, evidence->count) = all[i].sitting;
        else
            sitting_release(&all[i].sitting);
        strlist_release(&all[i].targets);
    }
    array_sort(evidence->sittings, evidence->count, sizeof(struct sitting), by_time);
    for (size_t i = 0; i < evidence->count; i++)
        evidence->sittings[i].findings.study = &evidence->sittings[i].study;
    return ok;
}

/* Folders that have one name go by the paths that they were given as. */
static void tell_names_apart(struct evidence *evidence)
{
    AUTO(index) names = {0};
    for (size_t i = 0; i < evidence->count; i++) {
        struct sitting *sitting = &evidence->sittings[i];
        size_t other = index_set(&names, sitting->name, i);
        if (other == NOT_INDEXED)
            continue;
        string_replace(&sitting->name, xstrdup(sitting->dir));
        string_replace(&evidence->sittings[other].name, xstrdup(evidence->sittings[other].dir));
    }
}

static bool read_again(struct sitting *sitting, const struct evidence_options *options,
                       struct error *err)
{
    AUTO_FREE bool *copied = sitting->copied;
    size_t targets = sitting->study.target_count;
    findings_release(&sitting->findings);
    study_release(&sitting->study);
    sitting->copied = NULL;
    if (!read_study(sitting, true, options, err))
        return false;
    if (targets <= sitting->study.target_count)
        memcpy(sitting->copied, copied, targets * sizeof(bool));
    make_findings(sitting, options);
    return true;
}

/* The first shard that knows of a target which no study has gets a stand-in for it. */
static bool add_missing_shards(struct evidence *evidence, const struct evidence_options *options,
                               struct error *err)
{
    AUTO(index) seen = {0};
    struct sitting *end = evidence->sittings + evidence->count;
    for (const struct sitting *own = evidence->sittings; own < end; own++)
        for (size_t t = 0; t < own->study.target_count; t++)
            index_set(&seen, own->study.targets[t].name, t);
    for (struct sitting *own = evidence->sittings; own < end; own++) {
        const struct plan *plan = &own->study.plan;
        for (size_t t = 0; plan->shard && plan->shards && t < plan->all_targets.count; t++)
            if (study_name_is_valid(plan->all_targets.items[t]) &&
                index_set(&seen, plan->all_targets.items[t], t) == NOT_INDEXED)
                strlist_add(&own->missing, plan->all_targets.items[t]);
        if (own->missing.count && !read_again(own, options, err))
            return false;
    }
    return true;
}

static bool name_commands(struct evidence *evidence, const struct evidence_options *options,
                          struct error *err)
{
    if (options->stored_names || evidence->count < 2)
        return true;
    commands_find_names(evidence->sittings, evidence->count);
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->sittings[i].renames.count &&
            !read_again(&evidence->sittings[i], options, err))
            return false;
    return true;
}

/* Reading a study again moves its findings, so the replicates are found twice. */
static bool read_representatives(struct evidence *evidence, const struct evidence_options *options,
                                 struct error *err)
{
    AUTO(replicates)
    first = replicates_of(evidence->sittings, evidence->count, &evidence->recent_nights_list);
    for (size_t p = 0; p < first.package_count; p++)
        for (size_t w = 0; w < first.packages[p].count; w++) {
            ptrdiff_t place =
                first.packages[p].workloads[w].representative.sitting - evidence->sittings;
            if (!evidence->sittings[place].whole &&
                !read_again(&evidence->sittings[place], options, err))
                return false;
        }
    evidence->replicates =
        replicates_of(evidence->sittings, evidence->count, &evidence->recent_nights_list);
    return true;
}

bool evidence_read(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err)
{
    AUTO(strlist) paths = {0};
    if (!studies_find(&paths, dirs, err) ||
        !((options->takes_check && paths.count == 1) || studies_drop_checks(&paths, err)) ||
        !read_all(evidence, &paths, options, err) || !name_commands(evidence, options, err))
        return false;
    /* A shard that is named by itself is meant to be read by itself. */
    return (paths.count == 1 && strlist_equal(&paths, dirs)) ||
           add_missing_shards(evidence, options, err);
}

bool evidence_pool(struct evidence *evidence, const struct evidence_options *options,
                   struct error *err)
{
    if (evidence->count == 1) {
        evidence->findings = &evidence->sittings->findings;
        return evidence->sittings->whole || read_again(evidence->sittings, options, err);
    }
    tell_names_apart(evidence);
    if (!read_representatives(evidence, options, err))
        return false;
    evidence->pooled = pooled_findings(&evidence->replicates);
    evidence->findings = &evidence->pooled;
    return true;
}

bool evidence_load(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err)
{
    return evidence_read(evidence, dirs, options, err) && evidence_pool(evidence, options, err);
}

const struct policy *evidence_policy(const struct evidence *evidence, const struct policy *policy,
                                     bool named)
{
    AUTO_FREE char *first = NULL;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct policy *own = evidence->sittings[i].study.plan.policy;
        AUTO_FREE char *text = own ? record_print(&policy_type, own, false) : NULL;
        if (named || !own || (i && !text_equal(text, first)))
            return policy;
        string_replace(&first, xstrdup(text));
    }
    return evidence->sittings[0].study.plan.policy;
}

void evidence_release(struct evidence *evidence)
{
    findings_release(&evidence->pooled);
    replicates_release(&evidence->replicates);
    recent_nights_list_release(&evidence->recent_nights_list);
    for (size_t i = 0; i < evidence->count; i++)
        sitting_release(&evidence->sittings[i]);
    free(evidence->sittings);
}
