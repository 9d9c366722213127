#include "harness/cli/run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/decide/decision_output.h"
#include "analysis/render/table.h"
#include "analysis/study/load.h"
#include "analysis/trend/summary.h"
#include "analysis/trend/trend_output.h"
#include "harness/cli/dry_run.h"
#include "harness/cli/locate.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"
#include "harness/session/resume.h"
#include "harness/suite/locations.h"
#include "harness/suite/pin.h"
#include "harness/suite/policy_file.h"

static char *new_folder_name(const char *parent)
{
    char name[48];
    struct tm local;
    strftime(name, sizeof(name), "run-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    char *dir = path_join(parent, name);
    for (unsigned attempt = 2; path_exists(dir); attempt++)
        string_replace(&dir, xasprintf("%s/%s-%u", parent, name, attempt));
    return dir;
}

/* Locks the folder of --into, so that a run never measures while the one before it still does. */
static bool lock_series(int *lock, const struct study_options *options, struct error *err)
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

/* The sides of a prebuilt suite are named by its labels, and not by variants. */
static void take_labels(struct plan *fresh, const struct suite *suite)
{
    if (suite_origin(suite) != ORIGIN_PREBUILT)
        return;
    strlist_release(&fresh->variants);
    for (size_t i = 0; i < suite->targets[0].prebuilt_count; i++)
        strlist_add(&fresh->variants, suite->targets[0].prebuilt[i].label);
}

/* Everything that can be wrong with the request shows here, before a study folder is made. The new
 * plan goes into @fresh, which stays empty if a study is resumed. */
static bool prepare(struct pipeline *pipeline, struct session *session, struct suite *suite,
                    struct plan *fresh, const struct strlist *suites,
                    const struct study_options *options, struct error *err)
{
    const struct plan *plan = options->resume ? &session->study.plan : fresh;
    if (!suite_load(suite, suites, err) ||
        !(options->resume ? study_options_resume(session, options, err)
                          : study_options_plan(fresh, options, err)) ||
        !suite_select(suite, &plan->only, err))
        return false;
    for (size_t i = 0; fresh->shards && i < suite->count; i++)
        strlist_add(&fresh->all_targets, suite->targets[i].name);
    if (!pin_to_plan(suite, plan, err))
        return false;
    for (size_t t = 0; options->rechecked && t < options->rechecked->target_count; t++)
        pin_to_record(suite, &options->rechecked->targets[t]);
    if (options->resume)
        pin_to_study(suite, &session->study, session->store.dir);
    if (!options->variants.count)
        take_labels(fresh, suite);
    return preflight_prepare(pipeline, session, suite, options->resume ? NULL : fresh,
                             suite_origin(suite), err) &&
           (!options->extend || resume_extend(session, &options->only, options->extend, err));
}

static bool open_study(struct session *session, const struct suite *suite, struct plan *fresh,
                       const struct strlist *suites, const struct study_options *options,
                       struct error *err)
{
    if (!cache_open(&session->cache, err))
        return false;
    if (options->resume)
        return true;
    AUTO_FREE char *dir = options->output
                              ? xstrdup(options->output)
                              : new_folder_name(options->into ? options->into : "results");
    AUTO_FREE char *kept = options->keeps_suite ? path_join(dir, DERIVED_SUITE_FILE) : NULL;
    const struct strlist *named = kept ? &(struct strlist){(char *[]){kept, NULL}, 1} : suites;
    for (size_t i = 0; i < named->count; i++)
        strlist_take(&fresh->suites, session_redact(session, named->items[i]));
    if (!session_create(session, fresh, suite, dir, kept ? suites->items[0] : NULL, err))
        return false;
    if (kept)
        observer_note(session->observer, "The suite for this is in %s", kept);
    locations_write(&session->cache, dir, named);
    return true;
}

/* With --into, *@series holds the lock on that folder until the caller closes it. */
static bool make_study(struct session *session, const struct study_options *options,
                       const struct strlist *suites, int *series, struct error *err)
{
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    session->refused = !prepare(&pipeline, session, &suite, &fresh, suites, options, err) ||
                       !lock_series(series, options, err) ||
                       !open_study(session, &suite, &fresh, suites, options, err);
    struct target_step step = pairs_step(session);
    return !session->refused && pipeline_run(&pipeline, &step, err);
}

bool run_quietly(struct session *session, const struct study_options *options,
                 const struct strlist *suites, struct error *err)
{
    AUTO_CLOSE int series = -1;
    if (!make_study(session, options, suites, &series, err))
        return false;
    AUTO(findings) findings = findings_of(&session->study, session->study.plan.margin_pct);
    return summarise_and_seal(&session->store, &findings, err);
}

bool run_dry(struct strbuf *out, struct session *session, const struct study_options *options,
             const struct strlist *suites, struct error *err)
{
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    if (!prepare(&pipeline, session, &suite, &fresh, suites, options, err))
        return false;
    dry_run_render(out, &pipeline.supply, options->resume ? &session->study.plan : &fresh);
    return true;
}

bool run_stopped(struct invocation *call, const char *dir)
{
    AUTO_FREE char *word = dir ? text_shell_word(dir) : NULL;
    if (word)
        strbuf_printf(&call->advice,
                      "Every finished pair is stored. To go on, repeat the command with: -o %s "
                      "--resume\n",
                      word);
    return invocation_fail(call, EXIT_FAILED);
}

/* Does what run_finish() promises, but leaves the runner alive for a recheck. */
static bool conclude(struct invocation *call, struct session *session, bool ok, struct error *err)
{
    if (session->refused)
        return false;
    const char *dir = session->store.dir;
    const struct plan *plan = &session->study.plan;
    AUTO(findings) findings = findings_of(&session->study, plan->margin_pct);
    struct error secondary; /* the first failure is the one to show */
    if (!summarise_and_seal(&session->store, &findings, ok ? err : &secondary) || !ok)
        return run_stopped(call, dir);
    observer_note(session->observer, "%s",
                  session->study.target_count ? "" : "This shard has no targets.");
    invocation_add_report(call, &findings);
    if (plan->policy) {
        AUTO(decisions) decisions = decisions_of(&findings, plan->policy);
        const struct strlist dirs = {(char *[]){(char *)dir, NULL}, 1};
        decision_output_text(
            &call->out,
            &(struct ticket_context){.decisions = &decisions, .dirs = &dirs, .study_dir = dir},
            &(struct saved_audits){0}, locate_study, terminal_width());
    }
    AUTO_FREE char *word = dir ? text_shell_word(dir) : NULL;
    if (word)
        strbuf_printf(&call->advice,
                      "\nStored. For the proof and every metric: fpab report %s --details\n", word);
    call->status = findings.has_failures ? EXIT_FAILED : call->status;
    invocation_flush(call);
    return true;
}

bool run_finish(struct invocation *call, struct session *session, bool ok, struct error *err)
{
    runner_release(&call->platform.runner);
    return conclude(call, session, ok, err);
}

/* Compares the @night with the others in the folder of --into. The workloads that stand out go
 * into @suspects, as globs. @outcomes gets a line on each one that has been measured again. */
static bool review_night(struct strlist *suspects, struct strbuf *outcomes,
                         const struct session *night, const char *into, const struct policy *policy,
                         struct error *err)
{
    AUTO(nights) nights = {0};
    if (!nights_load(&nights, &(struct strlist){(char *[]){(char *)into, NULL}, 1}, err))
        return false;
    AUTO(trend) trend = trend_of(nights.items, nights.count, policy);
    for (size_t i = 0; i < trend.tracks.count; i++) {
        const struct track *track = &trend.tracks.items[i];
        const struct point *last = &track->last;
        const struct summary *own = &nights.items[last->night];
        if (!text_equal(own->started, night->study.started) || own->seed != night->study.plan.seed)
            continue;
        bool suspect = trend_suspects(&trend, track, last->night, policy);
        if (suspect && !last->confirmed) {
            AUTO_FREE char *glob = study_glob_of(last->target->name, last->result->workload);
            strlist_add_unique(suspects, glob);
        }
        AUTO_FREE char *outcome =
            last->rechecks ? trend_describe_recheck(&trend, track, suspect) : NULL;
        if (outcome)
            paragraph_render(outcomes, "- ", outcome, terminal_width());
    }
    return true;
}

static bool measure_again(const struct session *night, const struct study_options *options,
                          const struct strlist *suites, const struct strlist *suspects,
                          uint64_t number, struct error *err)
{
    double workloads = 0;
    for (size_t t = 0; t < night->study.target_count; t++)
        workloads += (double)night->study.targets[t].workload_count;
    AUTO_FREE char *dir = xasprintf("%s-again-%" PRIu64, night->store.dir, number);
    AUTO_FREE char *seed =
        xasprintf("%" PRIu64, rng_derive(night->study.plan.seed, "recheck", number));
    AUTO_FREE char *names = strlist_join(suspects, ", ");
    struct study_options again = *options;
    again.rechecked = &night->study;
    again.into = again.shard = NULL;
    again.output = dir;
    again.seed = seed;
    again.only = *suspects;
    /* A recheck gets its workloads' share of the total time, and at least a tenth. */
    again.total_time_s *= fmax(0.1, (double)suspects->count / workloads);
    observer_note(night->observer, "\nMeasuring again what stands out from the nights before: %s",
                  names);
    AUTO(session) session = session_for(night->platform, night->observer);
    return run_quietly(&session, &again, suites, err);
}

/* Measures again the workloads of the sealed @night that stand out from the nights before, as
 * trend_suspects() judges that. A recheck that replaces the night's figure is rechecked in turn,
 * once. */
static bool recheck(struct strbuf *out, const struct session *night,
                    const struct study_options *options, const struct strlist *suites,
                    const struct policy *policy, struct error *err)
{
    enum { MAX_RECHECKS = 2 };
    for (uint64_t number = 1;; number++) {
        AUTO(strlist) suspects = {0};
        AUTO(strbuf) outcomes = {0};
        if (!review_night(&suspects, &outcomes, night, options->into, policy, err))
            return false;
        if (!suspects.count || number > MAX_RECHECKS) {
            strbuf_puts(out, strbuf_text(&outcomes));
            return true;
        }
        if (!measure_again(night, options, suites, &suspects, number, err))
            return false;
    }
}

bool run_suites(struct invocation *call, const struct study_options *options,
                const struct strlist *suites, struct error *err)
{
    AUTO(policy) policy = POLICY_INIT;
    if (options->recheck && !options->into)
        return error_set(err, "--recheck needs --into DIR, the nights to compare with");
    if (options->recheck && !policy_file_load(&policy, options->policy, err))
        return false;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    if (options->dry_run)
        return run_dry(&call->out, &session, options, suites, err);
    AUTO_CLOSE int series = -1;
    bool ok = make_study(&session, options, suites, &series, err);
    if (!ok || !options->recheck)
        return run_finish(call, &session, ok, err);
    return conclude(call, &session, ok, err) &&
           (recheck(&call->out, &session, options, suites, &policy, err) ||
            invocation_fail(call, EXIT_FAILED));
}

static bool run(struct invocation *call, struct error *err)
{
    struct study_options *options = call->settings;
    options->resume |= options->extend > 0;
    return invocation_open_platform(call, err) && run_suites(call, options, &call->operands, err);
}

const struct subcommand run_command = {
    .name = "run",
    .operands = "SUITE...",
    .summary = "build, prove, measure, and print the result",
    .description = "Builds each target of the suites with and without frame pointers, proves from "
                   "the binaries that the flag took effect, measures pairs of runs over many "
                   "layouts, and stores it all as a study. A SUITE is a YAML file, a folder of "
                   "them, or a name such as lua or quick.",
    .example = "fpab run lua --precision 0.5 -o lua-study",
    .options = {run_options, build_options, measuring_options},
    .settings_size = sizeof(struct study_options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
