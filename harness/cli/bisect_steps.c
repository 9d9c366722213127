#include "harness/cli/bisect_steps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/report/records.h"
#include "analysis/study/codes.h"
#include "analysis/study/load.h"
#include "harness/cli/study_profiles.h"
#include "harness/cli/suite_study.h"
#include "harness/files/tree.h"
#include "harness/profile/records.h"

#define HEADER_FILE "bisect.json"
#define RESULT_FILE "result.json"

enum { PROFILE_S = 8, STACK_FREQUENCY = 997 };

struct header {
    char *key;
    uint64_t seed;
};

static const struct record_type header_type =
    RECORD_TYPE(header, FIELD(header, key, NAME), FIELD(header, seed, SEED));

static void header_release(struct header *header)
{
    record_release(&header_type, header);
}

static bool read_header(struct steps *steps, const char *path, const char *key, struct error *err)
{
    AUTO(header) header = {0};
    if (!record_load(&header_type, &header, path, err))
        return error_set(err, "%s; remove the folder to start again", err->text);
    steps->seed = header.seed;
    return text_equal(header.key, key) ||
           error_set(err,
                     "%s holds a bisection of other commits, options or suites, or from "
                     "another machine: choose another -o",
                     steps->dir);
}

static bool clear(const char *dir, const struct strlist *entries, struct error *err)
{
    for (size_t i = 0; i < entries->count; i++) {
        AUTO_FREE char *path = path_join(dir, entries->items[i]);
        if (!tree_remove(path, err))
            return false;
    }
    return true;
}

bool steps_open(struct steps *steps, const struct cache *cache, const char *key, uint64_t seed,
                struct error *err)
{
    const char *chosen = steps->options->output;
    AUTO(header) header = {hash_of_text(key), seed};
    AUTO(strlist) entries = {0};
    steps->dir = chosen ? xstrdup(chosen) : cache_path(cache, "bisections", key);
    steps->seed = seed;
    if (!dir_create(steps->dir, err))
        return false;
    steps->lock = open(steps->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!fd_lock(steps->lock))
        return error_set(err, "another fpab is bisecting in %s: wait for it", steps->dir);
    if (!dir_list(steps->dir, &entries, err))
        return false;
    AUTO_FREE char *path = path_join(steps->dir, HEADER_FILE);
    if (strlist_has(&entries, HEADER_FILE) && (chosen || !strlist_has(&entries, RESULT_FILE)))
        return read_header(steps, path, header.key, err);
    /* A kill or a full disk may have left the draft of the header. */
    if (chosen && entries.count > strlist_has(&entries, HEADER_FILE ".new"))
        return error_set(err, "%s is not empty: choose a new or empty folder with -o", chosen);
    AUTO_FREE char *text = record_print(&header_type, &header, true);
    return clear(steps->dir, &entries, err) && file_commit(path, text, err);
}

/* What failed is tried again, as under --resume: the cause may have been a full disk. */
static bool is_finished(const struct study *study)
{
    for (const struct target_record *target = study->targets;
         target < study->targets + study->target_count; target++)
        for (size_t w = 0; w < target->workload_count; w++)
            if (target->damaged_files.count || target->failure ||
                target->workloads[w].state != WORKLOAD_DONE)
                return false;
    return study->target_count;
}

static bool measure(const struct steps *steps, struct study *study, const char *dir,
                    const struct search *search, const struct strlist *only, struct error *err)
{
    AUTO_FREE char *seed =
        xasprintf("%" PRIu64, rng_derive(steps->seed, "step", steps->studies.count));
    struct measuring options = *steps->options;
    options.output = dir;
    options.seed = seed;
    options.resume = false;
    options.only = *only;
    options.ref = search->commits->items[search->next].hash;
    if (!options.pairs && !(options.precision_pct > 0))
        options.precision_pct = search->precision_pct;
    AUTO(session) session = session_for(steps->platform, steps->observer);
    study_release(study);
    *study = (struct study){0};
    return tree_remove(dir, err) && suite_study_sealed(&session, &options, steps->suites, err) &&
           study_load_samples(study, dir, err);
}

static bool check_compiler(struct steps *steps, const struct target_record *target,
                           struct error *err)
{
    const char *compiler = target->build_count ? target->builds->compiler : NULL;
    if (!steps->compiler)
        steps->compiler = xstrdup(compiler);
    return !compiler || text_equal(compiler, steps->compiler) ||
           error_set(err, "the compiler has changed from %s to %s: remove %s to start again",
                     steps->compiler, compiler, steps->dir);
}

static void add_result(struct step *step, const struct workload_findings *workload, size_t commit)
{
    const struct comparison *primary = findings_primary(workload, 1);
    const struct estimate *estimate = &primary->figure.estimate;
    struct step_result *result = ARRAY_PUSH(step->items, step->count);
    *result = (struct step_result){xstrdup(workload->record->name), {commit, NAN, NAN, 0}, NULL};
    /* On a single layout, even a gain that no flag could bring is a level, whose luck is known. */
    const struct note *huge_gain = notes_find(&workload->sides[1].doubts, CODE_GAIN_TOO_LARGE);
    if (huge_gain && !workload->record->single_layout) {
        result->reason = note_copy(huge_gain);
        return;
    }
    if (workload->left_out || isnan(primary->figure.interval.low_pct)) {
        result->reason = primary->reason ? note_copy(primary->reason) : NOTE(CODE_TOO_FEW_PAIRS);
        return;
    }
    result->measurement.value = estimate->value;
    result->measurement.error = estimate_normal_error(estimate);
    result->measurement.luck = estimate->luck;
    step->cpu_s = fmax(step->cpu_s, 1e-9 * pairing_median(&workload->record->series, "cpu_time", 0,
                                                          !workload->record->single_layout));
}

bool steps_take(struct steps *steps, struct step *step, const struct search *search,
                const struct strlist *only, struct error *err)
{
    AUTO_FREE char *dir = xasprintf("%s/%03zu-%.12s", steps->dir, steps->studies.count + 1,
                                    search->commits->items[search->next].hash);
    AUTO(study) study = {0};
    struct error absent;
    step->stored = study_load_samples(&study, dir, &absent) && is_finished(&study);
    if ((!step->stored && !measure(steps, &study, dir, search, only, err)) ||
        !check_compiler(steps, study.targets, err))
        return false;
    strlist_add(&steps->studies, dir);
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    for (size_t w = 0; w < findings.workload_count; w++)
        add_result(step, &findings.workloads[w], search->next);
    return true;
}

static bool add_profile(const struct steps *steps, const char *dir, const char *glob, bool quick,
                        struct error *err)
{
    AUTO(session) session = session_for(steps->platform, steps->observer);
    AUTO(store) store = STORE_INIT(records_target);
    AUTO(strlist) only = {0};
    strlist_add(&only, glob);
    struct profiler profiler = {&session,
                                &store,
                                &only,
                                {(double[]){0, DEFAULT_STACK_BYTES}, 2},
                                STACK_FREQUENCY,
                                .time_limit_s = PROFILE_S,
                                .few_stacks = true,
                                .counting = quick ? COUNTING_AUTO : COUNTING_OFF};
    bool fresh;
    session.unhurried = true;
    return store_reopen(&store, &session.study, dir, err) &&
           study_profiles_add(&profiler, steps->suites, &fresh, err);
}

static const struct profile *profile_in(const struct study *study)
{
    for (size_t w = 0; study->target_count && w < study->targets->workload_count; w++)
        if (study->targets->workloads[w].profile)
            return study->targets->workloads[w].profile;
    return NULL;
}

bool steps_compare(const struct steps *steps, struct payers *payers, const char *cheaper_dir,
                   const char *dearer_dir, const char *glob, bool quick, struct error *err)
{
    AUTO(study) cheaper = {0};
    AUTO(study) dearer = {0};
    for (size_t i = 0; i < 2; i++) {
        const char *dir = i ? dearer_dir : cheaper_dir;
        struct study *study = i ? &dearer : &cheaper;
        if (!add_profile(steps, dir, glob, quick, err) || !study_load(study, dir, err))
            return false;
        if (!profile_in(study))
            return error_set(err, "profiling failed, and 'fpab profile %s' says why", dir);
    }
    *payers = payers_of(profile_in(&cheaper), profile_in(&dearer));
    return true;
}

bool steps_finish(const struct steps *steps, const char *result, struct error *err)
{
    AUTO_FREE char *path = path_join(steps->dir, RESULT_FILE);
    return file_commit(path, result, err);
}

void steps_release(struct steps *steps)
{
    free(steps->dir);
    free(steps->compiler);
    strlist_release(&steps->studies);
    fd_close_at(&steps->lock);
}

void step_release(struct step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        free(step->items[i].workload);
        note_free_at(&step->items[i].reason);
    }
    free(step->items);
}
