#include <fcntl.h>
#include <time.h>

#include "analysis/base/file.h"
#include "harness/cli/dry_run.h"
#include "harness/cli/measuring.h"
#include "harness/cli/platform.h"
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
    return select_targets(suite, fresh, plan, err) &&
           preflight_prepare(pipeline, session, suite, options->resume ? NULL : fresh, ORIGIN_BUILT,
                             err) &&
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
    for (size_t i = 0; i < paths->count; i++)
        strlist_take(&fresh->suites, session_redact(session, paths->items[i]));
    if (!session_create(session, fresh, suite, dir, err))
        return false;
    locations_write(&session->cache, dir, paths);
    return true;
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(measuring) options = {0};
    AUTO(strlist) paths = {0};
    int status;
    if (!command_line_parse(command, args, &options, &paths, &status))
        return status;
    options.resume |= options.extend > 0;
    AUTO(platform) platform = {0};
    struct error err;
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(&platform, &progress.observer);
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    bool sound = check(&pipeline, &session, &suite, &fresh, &paths, &options, &err);
    if (sound && options.dry_run) {
        AUTO(strbuf) out = {0};
        dry_run_render(&out, &pipeline.builder, options.resume ? &session.study.plan : &fresh);
        return terminal_print(&out);
    }
    AUTO_CLOSE int series = -1;
    session.refused = !sound || !lock_series(&series, &options, &err) ||
                      !open_study(&session, &suite, &fresh, &paths, &options, &err);
    struct target_step step = rounds_step(&session);
    bool ok = !session.refused && pipeline_run(&pipeline, &step, &err);
    progress_release(&progress);
    return measuring_finish(&session, ok, &err);
}

static const struct option options[] = {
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
     "default with lto, pgo, bolt or the suite's own, as in fp+pgo"},
    {"flag-set", 0, OPTION_TEXT, offsetof(struct measuring, flag_set), "NAME",
     "build with the base flags of fedora or ubuntu"},
    {"only", 0, OPTION_LIST, offsetof(struct measuring, only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"extend", 0, OPTION_COUNT, offsetof(struct measuring, extend), "FACTOR",
     "bring the targets of the study in -o DIR to 2, 4, 8... times their first pairs"},
    {"dry-run", 0, OPTION_FLAG, offsetof(struct measuring, dry_run), NULL,
     "check the suites and print the plan, but do nothing"},
    {0},
};

const struct cli_command run_command = {
    .name = "run",
    .operands = "SUITE...",
    .summary = "build, prove, measure, and print the result",
    .description = "Builds each target of the suites with and without frame pointers, proves from "
                   "the binaries that the flag took effect, measures pairs of runs over many "
                   "layouts, and stores it all as a study. A SUITE is a YAML file, a folder of "
                   "them, or a name such as lua or quick.",
    .example = "fpab run lua --precision 0.5 -o lua-study",
    .options = options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
