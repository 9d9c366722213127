#include "harness/cli/answer.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/decide/decision_output.h"
#include "analysis/decide/ticket.h"
#include "analysis/study/load.h"
#include "analysis/wording/worded_json.h"
#include "harness/cli/locate.h"
#include "harness/cli/profile.h"
#include "harness/cli/run.h"
#include "harness/process/interrupt.h"
#include "harness/profile/perf_record.h"
#include "harness/suite/policy_file.h"

/* The time that a package's first pairs and all further ones may take together, and the time for
 * counting one workload's stacks. */
enum { PATIENCE_S = 360, STACKS_S = 1 };

struct answer {
    struct invocation *call;
    const struct study_options *options;
    const struct strlist *suites;
    struct policy policy;
    struct strlist dirs; /* only the study's folder, once there is one */
};

static void answer_release(struct answer *answer)
{
    policy_release(&answer->policy);
    strlist_release(&answer->dirs);
}

/* The stored study, and what follows from it. */
struct judged {
    struct study study;
    struct findings findings;
    struct decisions decisions;
};

static void judged_release(struct judged *judged)
{
    decisions_release(&judged->decisions);
    findings_release(&judged->findings);
    study_release(&judged->study);
}

static bool judge(struct judged *judged, const struct answer *answer, struct error *err)
{
    if (!study_load(&judged->study, answer->dirs.items[0], err))
        return invocation_fail(answer->call, EXIT_FAILED);
    const struct plan *plan = &judged->study.plan;
    judged->findings = findings_of(&judged->study, plan->margin_pct);
    judged->decisions =
        decisions_of(&judged->findings,
                     plan->policy && !answer->options->policy ? plan->policy : &answer->policy);
    return true;
}

static bool measure(struct answer *answer, const struct study_options *options, struct error *err)
{
    struct invocation *call = answer->call;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    if (!run_quietly(&session, options, answer->suites, err))
        return run_finish(call, &session, false, err);
    strlist_add_unique(&answer->dirs, session.store.dir);
    return true;
}

static bool says_how_long(const struct study_options *options)
{
    return options->pairs || options->precision_pct > 0 || options->time_limit_s > 0 ||
           options->total_time_s > 0 || options->until_decided || options->extend;
}

/* The undecided package that more pairs would settle soonest, or NULL. */
static const struct decision *soonest_settled(const struct decisions *decisions)
{
    const struct decision *soonest = NULL;
    for (const struct decision *own = decisions->items; own < decisions->items + decisions->count;
         own++)
        if (own->remedy == REMEDY_PAIRS && (!soonest || own->extend_s < soonest->extend_s))
            soonest = own;
    return soonest;
}

/* The longest that any workload has been measured. */
static double longest_spent_s(const struct findings *findings)
{
    double spent_s = 0;
    for (size_t i = 0; i < findings->workload_count; i++)
        spent_s = fmax(spent_s, findings->workloads[i].record->series.spent_s);
    return spent_s;
}

/* This is the --extend that `fpab decide` would suggest, so the decisions allow for it. */
static bool settle(struct answer *answer, struct error *err)
{
    const struct host *host = answer->call->platform.host;
    for (double end_s = NAN; !says_how_long(answer->options);) {
        AUTO(judged) judged = {0};
        if (!judge(&judged, answer, err))
            return false;
        if (isnan(end_s))
            end_s = host->now_s() + PATIENCE_S - longest_spent_s(&judged.findings);
        const struct decision *open = soonest_settled(&judged.decisions);
        if (!open || !(host->now_s() + open->extend_s <= end_s))
            break;
        const char *name = open->target->record->name;
        observer_note(&answer->call->progress.observer,
                      "%s is not decided yet. Measuring it for about %.0f s more.", name,
                      ceil(open->extend_s));
        AUTO_FREE char *glob = study_glob_of(name, NULL);
        const struct study_options more = {.output = answer->dirs.items[0],
                                           .resume = true,
                                           .extend = open->extend,
                                           .only = {(char *[]){glob, NULL}, 1},
                                           .keeps_suite = true};
        if (!measure(answer, &more, err))
            return false;
    }
    return true;
}

/* The decision does not depend on the stacks, so only an interrupt makes this fail. */
static bool count_stacks(const struct answer *answer, struct error *err)
{
    struct invocation *call = answer->call;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    AUTO(store) store = STORE_INIT(target_worded_json);
    struct profiler profiler = {.session = &session,
                                .store = &store,
                                .only = &(struct strlist){0},
                                .stack_sizes = {(double[]){DEFAULT_STACK_BYTES}, 1},
                                .frequency = PROFILE_FREQUENCY_HZ,
                                .time_limit_s = STACKS_S,
                                .counting = COUNTING_OFF,
                                .brief = true};
    bool sampled;
    if (store_reopen(&store, &session.study, answer->dirs.items[0], err) &&
        profile_study(&profiler, answer->suites, &sampled, err))
        return true;
    if (interrupt_signal())
        return run_stopped(call, answer->dirs.items[0]);
    observer_note(&call->progress.observer, "The whole stacks could not be counted: %s", err->text);
    return true;
}

static bool show(const struct answer *answer, struct error *err)
{
    struct invocation *call = answer->call;
    const char *dir = answer->dirs.items[0];
    AUTO(judged) judged = {0};
    if (!judge(&judged, answer, err))
        return false;
    invocation_add_report(call, &judged.findings);
    const struct ticket_context asked = {.decisions = &judged.decisions,
                                         .dirs = &answer->dirs,
                                         .study_dir = dir,
                                         .policy_file = answer->options->policy};
    decision_output_text(&call->out, &asked, &(struct saved_audits){0}, locate_study,
                         terminal_width());
    AUTO_FREE char *ticket = ticket_command(&asked);
    strbuf_printf(&call->out, "\nFor the ticket and the packaging lines: %s\n", ticket);
    call->status = judged.findings.has_failures ? EXIT_FAILED : call->status;
    return true;
}

bool answer_suites(struct invocation *call, const struct study_options *options,
                   const struct strlist *suites, struct error *err)
{
    AUTO(answer) answer = {call, options, suites, .policy = POLICY_INIT};
    if (!policy_file_load(&answer.policy, options->policy, err))
        return false;
    if (options->dry_run || options->recheck)
        return run_suites(call, options, suites, err);
    return measure(&answer, options, err) && settle(&answer, err) && count_stacks(&answer, err) &&
           show(&answer, err);
}
