#include "harness/cli/suite_run.h"

#include <fcntl.h>
#include <time.h>

#include "analysis/base/file.h"
#include "harness/cli/dry_run.h"
#include "harness/run/preflight.h"
#include "harness/run/resume.h"
#include "harness/run/rounds.h"
#include "harness/suite/locations.h"

static char *fresh_folder(const char *parent)
{
    char name[48];
    struct tm local;
    strftime(name, sizeof(name), "run-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    char *dir = path_join(parent, name);
    for (unsigned attempt = 2; path_exists(dir); attempt++)
        string_replace(&dir, xasprintf("%s/%s-%u", parent, name, attempt));
    return dir;
}

/* Holds the folder of a series of runs, so that one never measures beside the last. */
static bool lock_series(int *lock, const struct measuring *options, struct error *err)
{
    if (!options->into)
        return true;
    if (options->output)
        return error_set(err, "--into and -o exclude each other: keep one");
    if (!dir_create(options->into, err))
        return false;
    *lock = open(options->into, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd_lock(*lock) ||
           error_set(err,
                     "an earlier run into %s has not ended: wait for it, and bound runs with "
                     "--total-time",
                     options->into);
}

static bool select_targets(struct suite *suite, struct plan *fresh, const struct plan *plan,
                           struct error *err)
{
    if (!suite_select(suite, &plan->only, err))
        return false;
    for (size_t i = 0; fresh->shards && i < suite->count; i++)
        strlist_add(&fresh->all_targets, suite->targets[i].name);
    suite_follow(suite, plan);
    return true;
}

static void take_labels(struct plan *fresh, const struct suite *suite)
{
    if (suite_origin(suite) != ORIGIN_PREBUILT)
        return;
    strlist_release(&fresh->variants);
    for (size_t i = 0; i < suite->targets[0].prebuilt_count; i++)
        strlist_add(&fresh->variants, suite->targets[0].prebuilt[i].label);
}

/* Everything that can be wrong with the request shows here, before a study folder is made. */
static bool check(struct pipeline *pipeline, struct session *session, struct suite *suite,
                  struct plan *fresh, const struct strlist *paths, const struct measuring *options,
                  struct error *err)
{
    if (!suite_load(suite, paths, err))
        return false;

    if (!(options->resume ? measuring_resume(session, options, err)
                          : measuring_plan(fresh, options, err)))
        return false;
    struct plan *plan = options->resume ? &session->study.plan : fresh;
    if (!select_targets(suite, fresh, plan, err))
        return false;
    if (!options->variants.count)
        take_labels(fresh, suite);
    return preflight_prepare(pipeline, session, suite, options->resume ? NULL : fresh,
                             suite_origin(suite), err) &&
           (!options->extend || resume_extend(session, &options->only, options->extend, err));
}

static bool open_study(struct session *session, const struct suite *suite, struct plan *fresh,
                       const struct strlist *paths, const struct measuring *options,
                       struct error *err)
{
    if (!cache_open(&session->cache, err))
        return false;
    if (options->resume)
        return true;
    AUTO_FREE char *dir = options->output ? xstrdup(options->output)
                                          : fresh_folder(options->into ? options->into : "results");
    AUTO_FREE char *kept = options->derived ? path_join(dir, DERIVED_SUITE_FILE) : NULL;
    const struct strlist *named = kept ? &(struct strlist){(char *[]){kept, NULL}, 1} : paths;
    for (size_t i = 0; i < named->count; i++)
        strlist_take(&fresh->suites, session_redact(session, named->items[i]));
    if (!session_create(session, fresh, suite, dir, err) ||
        (kept && !file_copy(paths->items[0], kept, err)))
        return false;
    if (kept)
        observer_note(session->observer, "The suite for this is in %s", kept);
    locations_write(&session->cache, dir, named);
    return true;
}

int suite_run(struct platform *platform, const struct measuring *options,
              const struct strlist *paths)
{
    struct error err;
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(platform, &progress.observer);
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    bool sound = check(&pipeline, &session, &suite, &fresh, paths, options, &err);
    if (sound && options->dry_run) {
        AUTO(strbuf) out = {0};
        dry_run_render(&out, &pipeline.builder, options->resume ? &session.study.plan : &fresh);
        return terminal_print(&out);
    }
    AUTO_CLOSE int series = -1;
    session.refused = !sound || !lock_series(&series, options, &err) ||
                      !open_study(&session, &suite, &fresh, paths, options, &err);
    struct target_step step = rounds_step(&session);
    bool ok = !session.refused && pipeline_run(&pipeline, &step, &err);
    progress_release(&progress);
    return measuring_finish(&session, ok, &err);
}

const struct option suite_run_options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct measuring, output), "DIR",
     "the study's folder (default: results/run-DATE-TIME)"},
    {"into", 0, OPTION_TEXT, offsetof(struct measuring, into), "DIR",
     "or a new folder in DIR, unless an earlier run into it is still going"},
    {"precision-of", 0, OPTION_TEXT, offsetof(struct measuring, precision_of), "WHAT",
     "workloads (default), or packages: their means, with the time going where it narrows them"},
    {"until-decided", 0, OPTION_FLAG, offsetof(struct measuring, until_decided), NULL,
     "measure each package until it is clear whether it keeps frame pointers"},
    {"policy", 0, OPTION_TEXT, offsetof(struct measuring, policy), "FILE",
     "the budgets for that (default: 2% a package, 5% a workload)"},
    {"total-time", 0, OPTION_SECONDS, offsetof(struct measuring, total_time_s), "SECONDS",
     "fit the whole run into this, sharing it among the workloads"},
    {"shard", 0, OPTION_TEXT, offsetof(struct measuring, shard), "I/N",
     "only every Nth target, from the Ith on; 'fpab merge' joins the shards"},
    {"variants", 0, OPTION_LIST, offsetof(struct measuring, variants), "A,B",
     "the first is the baseline (default omit,fp). Join omit, fp, fp-package, fp-nonleaf or "
     "default with lto, pgo, bolt, sframe or the suite's own, as in fp+pgo"},
    {"flag-set", 0, OPTION_TEXT, offsetof(struct measuring, flag_set), "NAME",
     "build with the base flags of fedora or ubuntu"},
    {"root", 0, OPTION_TEXT, offsetof(struct measuring, root), "RELEASE",
     "build and run in a clean root of bookworm, trixie, sid or this system's release (native); or "
     "none"},
    {"compiler", 0, OPTION_TEXT, offsetof(struct measuring, compiler), "CC",
     "for every target, as in clang or gcc-13"},
    {"only", 0, OPTION_LIST, offsetof(struct measuring, only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"extend", 0, OPTION_COUNT, offsetof(struct measuring, extend), "FACTOR",
     "bring the targets of the study in -o DIR to 2, 4, 8... times their first pairs"},
    {"dry-run", 0, OPTION_FLAG, offsetof(struct measuring, dry_run), NULL,
     "check the suites and print the plan, but do nothing"},
    {0},
};
