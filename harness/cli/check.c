/* `fpab check`. It makes one study of the two commits of a change, and prints what
 * analysis/check/check.h makes of that. Given a stored study, it only prints. */
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/check/check_output.h"
#include "analysis/study/load.h"
#include "analysis/trend/summary.h"
#include "harness/cli/study_options.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"
#include "harness/source/change.h"
#include "harness/suite/pin.h"
#include "harness/suite/policy_file.h"

enum { FORMAT_MARKDOWN = FORMAT_JSON + 1, FORMAT_JUNIT };
enum { DEFAULT_TIME_LIMIT_S = 120 };
/* The rest of the time limit is for the last pairs, and for sampling after a failure. */
static const double share_for_pairs = 0.88;

struct check_settings {
    struct study_options study;
    const char *base, *head, *policy;
    double time_limit_s; /* for the whole suite */
};

static void conclude(struct invocation *call, const struct findings *findings)
{
    AUTO(check) check = check_of(findings);
    if (call->format == FORMAT_JSON)
        check_json(&call->out, &check);
    else if (call->format == FORMAT_MARKDOWN)
        check_markdown(&call->out, &check);
    else if (call->format == FORMAT_JUNIT)
        check_junit(&call->out, &check);
    else
        check_text(&call->out, &check, terminal_width());
    call->status = check_result_passes(check.result) ? EXIT_DONE
                   : check.result == CHECK_FAILED    ? EXIT_GATE
                                                     : EXIT_FAILED;
}

static bool has_options(const struct check_settings *settings)
{
    const struct study_options *study = &settings->study;
    return settings->base || settings->head || settings->policy || settings->time_limit_s > 0 ||
           study->output || study->only.count || study->pairs || study->schedule ||
           study->layouts || study->cpus || study->lanes || study->seed || study->flag_set ||
           study->root || study->compiler;
}

static bool print_stored(struct invocation *call, const char *dir, struct error *err)
{
    if (call->operands.count > 1 || has_options(call->settings))
        return error_set(err,
                         "%s is a study, which is only printed again: give it alone, with no "
                         "option but --format",
                         dir);
    AUTO(study) study = {0};
    if (!study_load_samples(&study, dir, err))
        return false;
    if (!study.plan.change)
        return error_set(err, "'fpab check' did not make %s: print it with 'fpab report'", dir);
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    conclude(call, &findings);
    return true;
}

/* Someone is waiting for the answer, so the free cores are used. Only times count. */
static bool make_plan(struct plan *plan, const struct check_settings *settings, struct error *err)
{
    struct study_options options = settings->study;
    AUTO(policy) policy = POLICY_INIT;
    options.time_limit_s = settings->time_limit_s;
    options.lanes = options.lanes ? options.lanes : "auto";
    if (!settings->base)
        return error_set(err, "check needs --base REF, the commit to compare with, as in --base "
                              "origin/main");
    if (!policy_file_load(&policy, settings->policy, err) ||
        !study_options_plan(plan, &options, err))
        return false;
    strlist_release(&plan->variants);
    strlist_release(&plan->events);
    strlist_split(&plan->variants, CHANGE_VARIANTS, ",");
    plan->precision_pct = NAN;
    plan->change = xcalloc(1, sizeof(*plan->change));
    *plan->change = (struct code_change){xstrdup(settings->base), xstrdup(settings->head),
                                         .max_slowdown_pct = policy_max_slowdown(&policy)};
    return true;
}

static void share_time(struct plan *plan, const struct suite *suite, double time_limit_s)
{
    for (size_t t = 0; t < suite->count; t++)
        plan->change->workloads += suite->targets[t].workload_count;
    plan->change->time_limit_s = time_limit_s > 0 ? time_limit_s
                                 : plan->pairs    ? NAN
                                                  : DEFAULT_TIME_LIMIT_S;
    plan->time_limit_s =
        share_for_pairs * plan->change->time_limit_s / (double)plan->change->workloads;
}

/* Everything that can be wrong with the request shows here, before a study folder is made. */
static bool prepare(struct invocation *call, struct session *session, struct suite *suite,
                    struct pipeline *pipeline, struct error *err)
{
    const struct check_settings *settings = call->settings;
    AUTO(plan) plan = {0};
    if (!make_plan(&plan, settings, err) || !suite_load(suite, &call->operands, err) ||
        !suite_select(suite, &plan.only, err) || !pin_to_plan(suite, &plan, err) ||
        !cache_open(&session->cache, err) ||
        !change_pin(plan.change, suite, &session->cache, session->observer, err) ||
        !preflight_prepare(pipeline, session, suite, &plan, ORIGIN_BUILT, err))
        return false;
    share_time(&plan, suite, settings->time_limit_s);
    for (size_t i = 0; i < call->operands.count; i++)
        strlist_take(&plan.suites, session_redact(session, call->operands.items[i]));
    return session_create(session, &plan, suite, settings->study.output, NULL, err);
}

static bool measure(struct invocation *call, struct session *session, struct error *err)
{
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    if (!prepare(call, session, &suite, &pipeline, err))
        return false;
    const struct code_change *change = session->study.plan.change;
    observer_note(session->observer, "Checking %.10s against %.10s", change->head, change->base);
    struct target_step step = pairs_step(session);
    return pipeline_run(&pipeline, &step, err) || invocation_fail(call, EXIT_FAILED);
}

static bool run(struct invocation *call, struct error *err)
{
    AUTO_FREE char *header = path_join(call->operands.items[0], STUDY_FILE);
    if (path_exists(header))
        return print_stored(call, call->operands.items[0], err);
    if (!invocation_open_platform(call, err))
        return false;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    if (!measure(call, &session, err))
        return false;
    runner_release(&call->platform.runner);
    AUTO(findings) findings = findings_of(&session.study, session.study.plan.margin_pct);
    if (!summarise_and_seal(&session.store, &findings, err))
        return invocation_fail(call, EXIT_FAILED);
    conclude(call, &findings);
    AUTO_FREE char *dir = session.store.dir ? text_shell_word(session.store.dir) : NULL;
    if (dir)
        strbuf_printf(&call->advice,
                      "\nStored. To print it in another format: fpab check %s --format md\n", dir);
    return true;
}

#define AT(member) offsetof(struct check_settings, member)

static const struct option options[] = {
    {"base", 0, OPTION_TEXT, AT(base), "REF",
     "the branch, tag or commit to compare with; if it has moved on, where the head branched off"},
    {"head", 0, OPTION_TEXT, AT(head), "REF", "the one to check (default: what the suite builds)"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE", "its max_slowdown is the limit (default 2%)"},
    {"format", 0, OPTION_FORMAT, 0, "FORMAT", "text (default), md (for a comment), json or junit"},
    {"output", 'o', OPTION_TEXT, AT(study.output), "DIR",
     "store the study in this folder (default: store nothing)"},
    {"only", 0, OPTION_LIST, AT(study.only), "GLOB", ONLY_HELP},
    {"time-limit", 0, OPTION_SECONDS, AT(time_limit_s), "SECONDS",
     "measuring time for the whole suite, without builds (default: 120, and longer if 20 layouts "
     "need that; none with --pairs)"},
    {"pairs", 0, OPTION_COUNT, AT(study.pairs), "N",
     "measure this many pairs (default: until the answer is clear)"},
    {"schedule", 0, OPTION_TEXT, AT(study.schedule), "MODE",
     "auto (default: a pilot decides), lockstep or sequential"},
    {"layouts", 0, OPTION_TEXT, AT(study.layouts), "MODE",
     "auto (default: a new one for each pair where possible), or off for the default link"},
    {"cpus", 0, OPTION_TEXT, AT(study.cpus), "LIST", "measure on these CPUs, as in 3 or 2-3"},
    {"lanes", 0, OPTION_TEXT, AT(study.lanes), "N",
     "measure N pairs at once, each on a core of its own (default auto: on all free cores)"},
    {"seed", 0, OPTION_TEXT, AT(study.seed), "N",
     "fixes the layouts and the order of runs (default: random)"},
    {"flag-set", 0, OPTION_TEXT, AT(study.flag_set), "NAME",
     "build with the base flags of fedora or ubuntu"},
    {"root", 0, OPTION_TEXT, AT(study.root), "RELEASE",
     "build and run in a clean root of this release, as for 'fpab run'; or none"},
    {"compiler", 0, OPTION_TEXT, AT(study.compiler), "CC",
     "for every target, as in clang or gcc-13"},
    {0},
};

const struct subcommand check_command = {
    .name = "check",
    .operands = "SUITE...",
    .summary = "pass or fail a pull request, by its frames and its speed",
    .description =
        "Builds the base and the head of a change, each without and with frame pointers, and "
        "measures all four together until the answer is clear. It exits with 1 if the head is "
        "broken, loses frames, or adds more than the limit to the time or to the cost of frame "
        "pointers, and names the functions. It exits with 3 if it could not compare. Your checkout "
        "is only read. In place of a SUITE, name the folder of an earlier -o to print that check "
        "again.",
    .example = "fpab check fpab.yaml --base origin/main --format md",
    .options = {options},
    .formats = (const char *const[]){"text", "json", "md", "junit", NULL},
    .settings_size = sizeof(struct check_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
