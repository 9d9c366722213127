#include <stdio.h>

#include "analysis/base/text.h"
#include "harness/cli/bisector.h"
#include "harness/cli/platform.h"
#include "harness/cli/suite_study.h"
#include "harness/process/interrupt.h"
#include "harness/source/git.h"
#include "harness/suite/pack.h"
#include "harness/suite/pin.h"

struct settings {
    struct measuring measuring; /* first, for the options that it shares */
    const char *good, *bad, *format;
    bool first_parent;
    struct strlist suites;
};

/* What is asked for, once it has been checked. */
struct request {
    struct plan plan;
    struct suite suite; /* with one target to measure */
    struct commits commits;
    struct cache cache;
};

static void settings_release(struct settings *settings)
{
    measuring_release(&settings->measuring);
    strlist_release(&settings->suites);
}

static void request_release(struct request *request)
{
    plan_release(&request->plan);
    suite_release(&request->suite);
    commits_release(&request->commits);
    cache_release(&request->cache);
}

/* Those without a git source cannot be meant, unless none has one. */
static bool choose_target(struct suite *suite, struct error *err)
{
    bool any = false;
    for (size_t t = 0; t < suite->count; t++)
        any |= pin_source_of(&suite->targets[t]) != NULL;
    for (size_t t = 0; any && t < suite->count; t++)
        if (!pin_source_of(&suite->targets[t]))
            target_drop_workloads(&suite->targets[t]);
    suite_arrange(suite);
    const struct target *owner;
    return pin_find(&owner, suite, err) &&
           (suite->count == 1 ||
            error_set(err, "a bisection follows one target: choose it, as with --only '%s/*'",
                      suite->targets->name));
}

static bool read_commits(struct request *request, const struct settings *settings,
                         const struct observer *observer, struct error *err)
{
    const struct target *owner;
    AUTO(git_mirror) mirror = GIT_MIRROR_INIT;
    return pin_find(&owner, &request->suite, err) && cache_open(&request->cache, err) &&
           git_mirror_open(&mirror, pin_source_of(owner), owner->dir, &request->cache, observer,
                           err) &&
           git_mirror_commits(&mirror, &request->commits, settings->good, settings->bad,
                              settings->first_parent, err);
}

static bool check(struct request *request, const struct settings *settings,
                  struct platform *platform, const struct observer *observer, struct error *err)
{
    struct measuring options = settings->measuring;
    if (!settings->good || !settings->bad)
        return error_set(err, "bisect needs --good REF and --bad REF, the older and the newer end");
    if (options.variants.count > 2)
        return error_set(err, "a bisection follows one comparison: give --variants two names");
    if (!measuring_plan(&request->plan, &options, err) ||
        !suite_load(&request->suite, &settings->suites, err) ||
        !suite_select(&request->suite, &options.only, err) || !choose_target(&request->suite, err))
        return false;
    strlist_extend(&request->plan.suites, &settings->suites);
    AUTO(strlist) only = {0};
    for (size_t w = 0; w < request->suite.targets->workload_count; w++)
        strlist_take(&only, study_glob_of(request->suite.targets->name,
                                          request->suite.targets->workloads[w].name));
    options.only = only;
    options.ref = "HEAD";
    options.resume = false;
    AUTO(session) session = session_for(platform, NULL);
    AUTO(strbuf) outline = {0};
    return suite_study_outline(&outline, &session, &options, &settings->suites, err) &&
           read_commits(request, settings, observer, err);
}

static char *key_of(const struct request *request, const struct settings *settings,
                    const struct platform *platform)
{
    const struct commits *commits = &request->commits;
    AUTO(machine) machine = {0};
    platform->host->describe(&machine);
    struct plan plan = request->plan;
    plan.seed = settings->measuring.seed ? plan.seed : 0;
    plan.suites = (struct strlist){0};
    AUTO_JSON json *recipe = suite_pack(&request->suite, 0, &plan.variants);
    AUTO_FREE char *suite = json_print(recipe, false);
    AUTO_FREE char *options = record_print(&plan_type, &plan, false);
    /* A recipe leaves out the files that are large or private. */
    const struct target *target = request->suite.targets;
    for (size_t w = 0; w < target->workload_count; w++) {
        AUTO_FREE char *definition = NULL;
        struct error shows_when_run;
        if (session_hash_definition(&definition, &target->workloads[w], target, &shows_when_run))
            string_replace(&suite, xasprintf("%s%s", suite, definition));
    }
    return xasprintf("%s %s %s %s %s %s%s", commits->items->hash,
                     commits->items[commits->count - 1].hash, text_or_unknown(machine.id),
                     text_or_unknown(machine.cpu_model), options, suite,
                     settings->first_parent ? " first parent" : "");
}

static int conclude(const struct bisector *bisector, const struct plan *plan, bool first_parent,
                    bool as_json)
{
    struct bisection bisection = bisector_result(bisector, plan, first_parent);
    AUTO(strbuf) data = {0};
    AUTO(strbuf) text = {0};
    bisection_json(&data, &bisection);
    bisection_text(&text, &bisection, terminal_width());
    struct error err;
    bool stored = steps_finish(bisector->steps, data.data, &err);
    int status = terminal_print(as_json ? &data : &text);
    return stored ? status : terminal_fail(&err, EXIT_FAILED);
}

static void ignore_note(void *context, const char *text)
{
    (void)context, (void)text;
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(settings) settings = {.format = "text"};
    int status, as_json;
    if (!command_line_parse(command, args, &settings, &settings.suites, &status))
        return status;
    /* Someone is waiting for it. */
    if (!settings.measuring.lanes && !settings.measuring.cpus)
        settings.measuring.lanes = "auto";
    struct error err;
    AUTO(platform) platform = {0};
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    struct progress progress;
    progress_init(&progress);
    /* Each study gets one line, which says what came of it. */
    struct observer terse = progress.observer;
    terse.note = ignore_note;
    AUTO(request) request = {.cache = CACHE_INIT};
    AUTO(steps) steps = {&platform, &terse, &settings.measuring, &settings.suites, .lock = -1};
    if (!command_line_choose(&as_json, "--format", settings.format,
                             (const char *const[]){"text", "json", NULL}, &err) ||
        !check(&request, &settings, &platform, &progress.observer, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO_FREE char *key = key_of(&request, &settings, &platform);
    if (!steps_open(&steps, &request.cache, key, request.plan.seed, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(bisector) bisector = {&steps, request.suite.targets, .observer = &progress.observer};
    bool ok = bisector_run(&bisector, &request.commits, &err);
    progress_release(&progress);
    if (ok)
        return conclude(&bisector, &request.plan, settings.first_parent, as_json);
    status = terminal_fail(&err, EXIT_FAILED);
    if (interrupt_signal())
        fputs("Every finished study is stored. To go on, repeat the command.\n", stderr);
    return status;
}

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"good", 0, OPTION_TEXT, AT(good), "REF", "a commit from before the change"},
    {"bad", 0, OPTION_TEXT, AT(bad), "REF", "and one that descends from it, from after the change"},
    {"first-parent", 0, OPTION_FLAG, AT(first_parent), NULL,
     "take each merge as one commit, and do not search the branch that it brought in"},
    {"only", 0, OPTION_LIST, AT(measuring.only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"format", 0, OPTION_TEXT, AT(format), "FORMAT", "text (default) or json"},
    {"output", 'o', OPTION_TEXT, AT(measuring.output), "DIR",
     "the folder for its studies (default: one in the cache)"},
    {0},
};

const struct cli_command bisect_command = {
    .name = "bisect",
    .operands = "SUITE...",
    .summary = "find the commit at which the overhead changed",
    .description =
        "Confirms that two commits of a git source differ, measures those between them "
        "until one is likely enough, and profiles it against its parent. It chooses each "
        "study's precision by the size of the step, and its lanes by the free cores, unless you "
        "give them. The same "
        "command goes on after a kill. Your checkout is only read.",
    .example = "fpab bisect suite.yaml --good v1.2 --bad main --only lua/calls",
    .options = options,
    .build_options = measuring_build_options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
