#include <time.h>

#include "analysis/base/file.h"
#include "harness/cli/measuring.h"
#include "harness/run/campaign.h"
#include "harness/system/interrupt.h"

static char *fresh_folder(void)
{
    char name[48];
    struct tm local;
    strftime(name, sizeof(name), "results/run-%Y%m%d-%H%M%S",
             localtime_r(&(time_t){time(NULL)}, &local));
    char *dir = xstrdup(name);
    for (unsigned attempt = 2; path_exists(dir); attempt++)
        string_replace(&dir, xasprintf("%s-%u", name, attempt));
    return dir;
}

/* Everything that can be wrong with the request shows here, before a study folder is made. */
static bool prepare(struct campaign *campaign, struct session *session, struct suite *suite,
                    const struct strlist *paths, const struct measuring *options, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!suite_load(suite, paths->items[i], err))
            return false;
    AUTO(plan) fresh = {0};
    if (!(options->resume ? measuring_resume(session, options, err)
                          : measuring_plan(&fresh, options, err)))
        return false;
    const struct plan *plan = options->resume ? &session->study.plan : &fresh;
    if (!suite_select(suite, &plan->only, err) || !session_check(plan, suite, err) ||
        !campaign_init(campaign, session, suite, plan, err) || !cache_open(&session->cache, err))
        return false;
    if (options->resume)
        return session_match(session, suite, err);
    AUTO_FREE char *dir = options->output ? xstrdup(options->output) : fresh_folder();
    return session_create(session, &fresh, suite, dir, err);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(measuring) options = {0};
    AUTO(strlist) paths = {0};
    int status;
    if (!command_line_parse(command, args, &options, &paths, &status))
        return status;
    AUTO(runner) runner = RUNNER_INIT;
    struct error err;
    if (!runner_start(&runner, &err))
        return terminal_fail(&err, EXIT_FAILED);
    interrupt_catch();
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = SESSION_INIT(&runner, &progress.observer);
    AUTO(suite) suite = {0};
    AUTO(campaign) campaign = {0};
    session.refused = !prepare(&campaign, &session, &suite, &paths, &options, &err);
    bool ok = !session.refused && campaign_run(&campaign, &err);
    progress_release(&progress);
    return measuring_finish(&session, ok, &err);
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct measuring, output), "DIR",
     "the study's folder (default: results/run-DATE-TIME)"},
    {"variants", 0, OPTION_LIST, offsetof(struct measuring, variants), "A,B",
     "the first is the baseline (default omit,fp; omit,omit is an A/A run)"},
    {"only", 0, OPTION_LIST, offsetof(struct measuring, only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {0},
};

const struct cli_command run_command = {
    .name = "run",
    .operands = "SUITE...",
    .summary = "build, prove, measure, and print the result",
    .description =
        "Builds each target of the suites with and without frame pointers, proves from "
        "the binaries that the flag took effect, measures pairs of runs over many "
        "layouts, and stores it all as a study. A SUITE is a YAML file, or a folder of them.",
    .example = "fpab run suites/lua.yaml --precision 0.5 -o lua-study",
    .options = options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
