#include <stdio.h>

#include "analysis/base/quantity.h"
#include "analysis/report/pictures.h"
#include "analysis/report/profiles.h"
#include "analysis/report/records.h"
#include "analysis/study/load.h"
#include "harness/cli/command_line.h"
#include "harness/cli/platform.h"
#include "harness/cli/study_profiles.h"
#include "harness/cli/terminal.h"
#include "harness/profile/records.h"

struct settings {
    struct strlist sizes;
    struct strlist only;
    uint64_t frequency;
    uint64_t pairs;
    double time_limit_s;
    const char *instructions;
    bool again;
};

static void settings_release(struct settings *settings)
{
    strlist_release(&settings->sizes);
    strlist_release(&settings->only);
}

static void profiler_release(struct profiler *profiler)
{
    numbers_release(&profiler->stack_sizes);
}

static bool configure(struct profiler *profiler, struct settings *settings, struct error *err)
{
    if (!settings->sizes.count)
        strlist_take(&settings->sizes, xasprintf("%d", DEFAULT_STACK_BYTES));
    bool asked[MAX_STACK_BYTES / 8 + 1] = {true};
    for (size_t i = 0; i < settings->sizes.count; i++) {
        uint64_t size;
        if (!quantity_count(settings->sizes.items[i], &size) || !size || size % 8 ||
            size > MAX_STACK_BYTES)
            return error_set(err, "--stack-sample-size takes multiples of 8 from 8 to %d, not '%s'",
                             MAX_STACK_BYTES, settings->sizes.items[i]);
        asked[size / 8] = true;
    }
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        if (asked[i])
            numbers_add(&profiler->stack_sizes, 8 * (double)i);
    int counting;
    if (!command_line_choose(&counting, "--instructions", settings->instructions,
                             (const char *const[]){"auto", "on", "off", NULL}, err))
        return false;
    profiler->counting = (enum counting)counting;
    profiler->only = &settings->only;
    profiler->frequency = settings->frequency;
    profiler->pairs = settings->pairs;
    profiler->time_limit_s = settings->time_limit_s;
    profiler->again = settings->again;
    return true;
}

static bool show(struct strbuf *out, const char *dir, const struct strlist *only, struct error *err)
{
    AUTO(study) study = {0};
    if (!study_load(&study, dir, err) || !pictures_write(&study, dir, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    profiles_text(out, &findings, only, terminal_width());
    return true;
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(settings) settings = {.frequency = 997, .time_limit_s = 30, .instructions = "auto"};
    AUTO(strlist) operands = {0};
    int status;
    if (!command_line_parse(command, args, &settings, &operands, &status))
        return status;
    AUTO(platform) platform = {0};
    struct error err;
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(&platform, &progress.observer);
    session.unhurried = true;
    AUTO(store) store = STORE_INIT(records_target);
    AUTO(profiler) profiler = {.session = &session, .store = &store};
    const char *dir = operands.items[0];
    if (!configure(&profiler, &settings, &err) || !store_reopen(&store, &session.study, dir, &err))
        return terminal_fail(&err, EXIT_USAGE);
    bool fresh, ok = study_profiles_add(&profiler,
                                        &(struct strlist){operands.items + 1, operands.count - 1},
                                        &fresh, &err);
    progress_release(&progress);
    AUTO(strbuf) out = {0};
    if (!ok || !show(&out, dir, &settings.only, &err))
        return terminal_fail(&err, session.refused ? EXIT_USAGE : EXIT_FAILED);
    if (!fresh && !out.length) {
        error_format(&err, "%s has no valid, measured workload%s to profile", dir,
                     settings.only.count ? " that matches --only" : "");
        return terminal_fail(&err, EXIT_USAGE);
    }
    status = terminal_print(&out);
    if (out.length)
        fprintf(stderr, "\n%sFlame graphs and folded stacks are in %s/" FLAMES_FOLDER "\n",
                fresh ? "" : "These profiles were stored already; --again replaces them.\n", dir);
    return profiler.failed ? EXIT_FAILED : status;
}

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"stack-sample-size", 0, OPTION_LIST, AT(sizes), "LIST",
     "bytes of stack to copy for DWARF and SFrame; several to compare them (default 32000)"},
    {"frequency", 0, OPTION_COUNT, AT(frequency), "HZ", "stacks a second (default 997)"},
    {"time-limit", 0, OPTION_SECONDS, AT(time_limit_s), "SECONDS",
     "sampling time for each workload (default 30)"},
    {"rounds", 0, OPTION_COUNT, AT(pairs), "N",
     "or this many rounds for stacks, and for functions"},
    {"instructions", 0, OPTION_TEXT, AT(instructions), "MODE",
     "count them through Valgrind: auto (default: without a PMU), on or off"},
    {"only", 0, OPTION_LIST, AT(only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"again", 0, OPTION_FLAG, AT(again), NULL, "replace profiles that the study has already"},
    {0},
};

const struct cli_command profile_command = {
    .name = "profile",
    .operands = "DIR [SUITE...]",
    .summary = "show what frame pointers buy, and where their cost comes from",
    .description =
        "Samples a study's workloads, unwinds each sample by frame pointers, SFrame and DWARF, and "
        "names the functions that break stacks and those that pay. The findings and flame graphs "
        "go into the study. Name the suites only if they have moved, or after 'fpab clean'.",
    .example = "fpab profile lua-study --stack-sample-size 8192,32000",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
