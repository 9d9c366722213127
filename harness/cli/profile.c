#include "harness/cli/profile.h"

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/report/flames.h"
#include "analysis/report/profiles.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "analysis/trend/summary.h"
#include "analysis/wording/worded_json.h"
#include "harness/cli/study_options.h"
#include "harness/profile/perf_record.h"
#include "harness/session/no_namespaces.h"
#include "harness/session/resume.h"
#include "harness/suite/locations.h"
#include "harness/suite/pin.h"

static bool has_work(struct profiler *profiler)
{
    const struct study *study = &profiler->session->study;
    struct target_step step = profiler_step(profiler);
    for (size_t t = 0; t < study->target_count; t++)
        if (!study->targets[t].failure && step.is_due(step.context, &study->targets[t]))
            return true;
    return false;
}

/* A study is only data, so the paths in it are never followed to a suite. */
static bool load_suite(struct suite *suite, const struct session *session,
                       const struct strlist *named, const char *dir, struct error *err)
{
    const struct plan *plan = &session->study.plan;
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, named);
    if (!paths.count)
        locations_read(&session->cache, dir, &paths);
    AUTO_FREE char *typed = strlist_join(&plan->suites, " ");
    if (!session->platform->origins[plan_origin(plan)]->files.name_file)
        return error_set(err, "%s has no builds to profile: it was not made by 'fpab run'", dir);
    if (!paths.count)
        return error_set(err,
                         "the cache does not know where the suites of %s are: name them, as in "
                         "'fpab profile %s %s'",
                         dir, dir, typed);
    if (!suite_load(suite, &paths, err) || !suite_select(suite, &plan->only, err) ||
        !pin_to_plan(suite, plan, err))
        return false;
    pin_to_study(suite, &session->study, dir);
    return true;
}

static size_t failed_targets(const struct study *study)
{
    size_t count = 0;
    for (size_t t = 0; t < study->target_count; t++)
        count += study->targets[t].failure != NULL;
    return count;
}

static bool sample(struct profiler *profiler, const struct strlist *suites, struct error *err)
{
    struct session *session = profiler->session;
    const char *dir = profiler->store->dir;
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    session->refused =
        !cache_open(&session->cache, err) || !load_suite(&suite, session, suites, dir, err) ||
        !resume_check(session, &suite, dir, err) || !profiler_check(profiler, err) ||
        !no_namespaces_fit(&suite, session, NULL, err) ||
        !pipeline_init(&pipeline, session, &suite, &session->study.plan, ORIGIN_BUILT, err);
    for (size_t t = 0; profiler->counting == COUNTING_ON && t < suite.count; t++)
        suite.targets[t].tool = "valgrind";
    size_t failed_before = failed_targets(&session->study);
    struct target_step step = profiler_step(profiler);
    if (session->refused)
        return false;
    bool ok = pipeline_run(&pipeline, &step, err);
    phases_store(&session->study.phases, dir);
    profiler->failed |= failed_targets(&session->study) > failed_before;
    return ok;
}

/* Reads the study from its files, since profiling has used the records in memory as scratch. */
static bool reseal(const struct store *store, struct error *err)
{
    AUTO(study) study = {0};
    if (!study_load(&study, store->dir, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    return summarise_and_seal(store, &findings, err);
}

bool profile_study(struct profiler *profiler, const struct strlist *suites, bool *sampled,
                   struct error *err)
{
    profiler->session->ignores_total_time = true;
    *sampled = has_work(profiler);
    bool ok = !*sampled || sample(profiler, suites, err);
    AUTO_FREE char *seal = path_join(profiler->store->dir, SEAL_FILE);
    /* An earlier profile may have ended between its last write and the checksums. */
    if ((!*sampled && path_exists(seal)) || profiler->session->refused)
        return ok;
    struct error unsealed;
    return reseal(profiler->store, &unsealed) ? ok : error_set(err, "%s", unsealed.text);
}

struct profile_settings {
    struct strlist sizes;
    struct strlist only;
    uint64_t frequency;
    uint64_t pairs;
    double time_limit_s;
    const char *instructions;
    bool again;
};

/* Lists 0, which stands for frame pointers alone, and then the sizes asked for, rising. */
static bool list_stack_sizes(struct numbers *sizes, struct profile_settings *settings,
                             struct error *err)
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
            numbers_add(sizes, 8 * (double)i);
    return true;
}

static bool show(struct strbuf *out, const char *dir, const struct strlist *only, struct error *err)
{
    AUTO(study) study = {0};
    if (!study_load(&study, dir, err) || !flames_write_files(&study, dir, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    profiles_text(out, &findings, only, terminal_width());
    return true;
}

static bool run(struct invocation *call, struct error *err)
{
    struct profile_settings *settings = call->settings;
    const char *dir = call->operands.items[0];
    const struct strlist suites = {call->operands.items + 1, call->operands.count - 1};
    AUTO(numbers) sizes = {0};
    int counting = COUNTING_AUTO;
    if (!list_stack_sizes(&sizes, settings, err) ||
        !option_choose(&counting, "--instructions", settings->instructions,
                       (const char *const[]){"auto", "on", "off", NULL}, err) ||
        !invocation_open_platform(call, err))
        return false;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    AUTO(store) store = STORE_INIT(target_worded_json);
    struct profiler profiler = {
        .session = &session,
        .store = &store,
        .only = &settings->only,
        .stack_sizes = sizes,
        .frequency = settings->frequency ? settings->frequency : PROFILE_FREQUENCY_HZ,
        .pairs = settings->pairs,
        .time_limit_s = settings->time_limit_s > 0 ? settings->time_limit_s : 30,
        .counting = (enum counting)counting,
        .again = settings->again};
    if (!store_reopen(&store, &session.study, dir, err))
        return false;
    bool sampled;
    if (!profile_study(&profiler, &suites, &sampled, err) ||
        !show(&call->out, dir, &settings->only, err))
        return invocation_fail(call, session.refused ? EXIT_USAGE : EXIT_FAILED);
    if (!sampled && !call->out.length)
        return error_set(err, "%s has no valid, measured workload%s to profile", dir,
                         settings->only.count ? " that matches --only" : "");
    if (call->out.length)
        strbuf_printf(
            &call->advice, "\n%sFlame graphs and folded stacks are in %s/" FLAMES_FOLDER "\n",
            sampled ? "" : "These profiles were stored already; --again replaces them.\n", dir);
    call->status = profiler.failed ? EXIT_FAILED : EXIT_DONE;
    return true;
}

#define AT(member) offsetof(struct profile_settings, member)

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
    {"only", 0, OPTION_LIST, AT(only), "GLOB", ONLY_HELP},
    {"again", 0, OPTION_FLAG, AT(again), NULL, "replace profiles that the study has already"},
    {0},
};

const struct subcommand profile_command = {
    .name = "profile",
    .operands = "DIR [SUITE...]",
    .summary = "show what frame pointers buy, and where their cost comes from",
    .description =
        "Samples a study's workloads, unwinds each sample by frame pointers, SFrame and DWARF, and "
        "names the functions that break stacks and those that pay. The findings and flame graphs "
        "go into the study. Name the suites only if they have moved, or after 'fpab clean'.",
    .example = "fpab profile lua-study --stack-sample-size 8192,32000",
    .options = {options},
    .settings_size = sizeof(struct profile_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
