#include "harness/cli/bisect_studies.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "analysis/wording/worded_json.h"
#include "harness/cli/profile.h"
#include "harness/cli/run.h"
#include "harness/files/tree.h"
#include "harness/profile/perf_record.h"

#define HEADER_FILE "bisect.json"
#define RESULT_FILE "result.json"

enum { PROFILE_S = 8 };

/* What HEADER_FILE holds. */
struct bisect_header {
    char *key;
    uint64_t seed;
};

static const struct record_type header_type =
    RECORD_TYPE(bisect_header, FIELD(bisect_header, key, NAME), FIELD(bisect_header, seed, SEED));

static void bisect_header_release(struct bisect_header *header)
{
    record_release(&header_type, header);
}

static bool read_header(struct bisect_studies *studies, const char *path, const char *key,
                        struct error *err)
{
    AUTO(bisect_header) header = {0};
    if (!record_load(&header_type, &header, path, err))
        return error_set(err, "%s; remove the folder to start again", err->text);
    studies->seed = header.seed;
    return text_equal(header.key, key) ||
           error_set(err,
                     "%s holds a bisection of other commits, options or suites, or from "
                     "another machine: choose another -o",
                     studies->dir);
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

bool bisect_studies_open(struct bisect_studies *studies, const struct cache *cache, const char *key,
                         uint64_t seed, struct error *err)
{
    const char *chosen = studies->options->output;
    AUTO(bisect_header) header = {hash_of_text(key), seed};
    AUTO(strlist) entries = {0};
    studies->dir = chosen ? xstrdup(chosen) : cache_path(cache, "bisections", key);
    studies->seed = seed;
    if (!dir_create(studies->dir, err))
        return false;
    if (!chosen)
        cache_note_use(studies->dir, path_base(studies->dir), NULL);
    studies->lock = open(studies->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!fd_lock(studies->lock))
        return error_set(err, "another fpab is bisecting in %s: wait for it", studies->dir);
    if (!dir_list(studies->dir, &entries, err))
        return false;
    AUTO_FREE char *path = path_join(studies->dir, HEADER_FILE);
    if (strlist_has(&entries, HEADER_FILE) && (chosen || !strlist_has(&entries, RESULT_FILE)))
        return read_header(studies, path, header.key, err);
    /* A kill or a full disk may have left the draft of the header. */
    if (chosen && entries.count > strlist_has(&entries, HEADER_FILE ".new"))
        return error_set(err, "%s is not empty: choose a new or empty folder with -o", chosen);
    AUTO_FREE char *text = record_print(&header_type, &header, true);
    return clear(studies->dir, &entries, err) && file_commit(path, text, err);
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

static bool measure(const struct bisect_studies *studies, struct study *study, const char *dir,
                    const struct search *search, const struct strlist *only, struct error *err)
{
    AUTO_FREE char *seed =
        xasprintf("%" PRIu64, rng_derive(studies->seed, "step", studies->taken.count));
    struct study_options options = *studies->options;
    options.output = dir;
    options.seed = seed;
    options.resume = false;
    options.only = *only;
    options.ref = search->commits->items[search->next].hash;
    if (!options.pairs && !(options.precision_pct > 0))
        options.precision_pct = search->precision_pct;
    AUTO(session) session = session_for(studies->platform, studies->observer);
    study_release(study);
    *study = (struct study){0};
    return tree_remove(dir, err) && run_quietly(&session, &options, studies->suites, err) &&
           study_load_samples(study, dir, err);
}

static bool check_compiler(struct bisect_studies *studies, const struct target_record *target,
                           struct error *err)
{
    const char *compiler = target->build_count ? target->builds->compiler : NULL;
    if (!studies->compiler)
        studies->compiler = xstrdup(compiler);
    return !compiler || text_equal(compiler, studies->compiler) ||
           error_set(err, "the compiler has changed from %s to %s: remove %s to start again",
                     studies->compiler, compiler, studies->dir);
}

bool bisect_studies_take(struct bisect_studies *studies, struct study *study, bool *stored,
                         const struct search *search, const struct strlist *only, struct error *err)
{
    AUTO_FREE char *dir = xasprintf("%s/%03zu-%.12s", studies->dir, studies->taken.count + 1,
                                    search->commits->items[search->next].hash);
    struct error absent; /* a study that cannot be read is made again */
    *stored = study_load_samples(study, dir, &absent) && is_finished(study);
    if (!*stored && !measure(studies, study, dir, search, only, err))
        return false;
    strlist_add(&studies->taken, dir);
    return check_compiler(studies, study->targets, err);
}

bool bisect_studies_profile(const struct bisect_studies *studies, struct study *study,
                            const struct profile **profile, const char *dir, const char *glob,
                            bool quick, struct error *err)
{
    AUTO(session) session = session_for(studies->platform, studies->observer);
    AUTO(store) store = STORE_INIT(target_worded_json);
    AUTO(strlist) only = {0};
    strlist_add(&only, glob);
    struct profiler profiler = {&session,
                                &store,
                                &only,
                                {(double[]){0, DEFAULT_STACK_BYTES}, 2},
                                PROFILE_FREQUENCY_HZ,
                                .time_limit_s = PROFILE_S,
                                .few_stacks = true,
                                .counting = quick ? COUNTING_AUTO : COUNTING_OFF};
    bool sampled;
    if (!store_reopen(&store, &session.study, dir, err) ||
        !profile_study(&profiler, studies->suites, &sampled, err) || !study_load(study, dir, err))
        return false;
    for (size_t w = 0; study->target_count && w < study->targets->workload_count; w++)
        if ((*profile = study->targets->workloads[w].profile))
            return true;
    return error_set(err, "profiling failed, and 'fpab profile %s' says why", dir);
}

bool bisect_studies_finish(const struct bisect_studies *studies, const char *result,
                           struct error *err)
{
    AUTO_FREE char *path = path_join(studies->dir, RESULT_FILE);
    return file_commit(path, result, err);
}

void bisect_studies_release(struct bisect_studies *studies)
{
    free(studies->dir);
    free(studies->compiler);
    strlist_release(&studies->taken);
    fd_close_at(&studies->lock);
}
