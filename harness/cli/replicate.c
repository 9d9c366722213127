#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/pooled/evidence.h"
#include "analysis/render/table.h"
#include "analysis/study/command_line.h"
#include "analysis/trend/difference_output.h"
#include "harness/cli/compare.h"
#include "harness/cli/run.h"
#include "harness/exec/events.h"
#include "harness/files/redact.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"
#include "harness/suite/locations.h"
#include "harness/suite/original.h"
#include "harness/suite/pin.h"
#include "harness/suite/policy_file.h"

struct replicate_settings {
    struct study_options study;
    const char *policy;
    const char *metric;
    bool yes;
};

/* The study that is to be repeated, and what repeating it takes. */
struct replication {
    struct study_options options;
    const struct replicate_settings *settings;
    struct strlist operands; /* borrowed: STUDY, and then any suites */
    struct evidence evidence;
    const struct sitting *original; /* the study in @evidence that is repeated */
    struct original_suite found;
    char *commands[2]; /* of a study of `fpab compare` */
    struct plan plan;
};

static void replication_release(struct replication *request)
{
    evidence_release(&request->evidence);
    original_suite_release(&request->found);
    free(request->commands[0]);
    free(request->commands[1]);
    plan_release(&request->plan);
}

static bool check_only(const struct replication *request, struct error *err)
{
    const struct findings *findings = request->evidence.findings;
    const struct strlist *only = &request->options.only;
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < only->count; i++) {
        bool matches = false;
        for (size_t w = 0; w < findings->workload_count; w++) {
            const struct workload_findings *own = &findings->workloads[w];
            matches |= study_glob_matches(only->items[i], own->target->name, own->record->name);
            STRLIST_ADD(&names, own->target->name, own->label);
        }
        AUTO_FREE char *hint = matches ? NULL : text_suggest(only->items[i], &names);
        if (hint)
            return error_set(err, "--only '%s' matches no target or workload of %s (%s)",
                             only->items[i], request->operands.items[0], hint);
    }
    return true;
}

/* Chooses the study with the most replicates of the wanted workloads, and of equals the newest. */
static const struct sitting *choose_original(const struct evidence *evidence,
                                             const struct strlist *only)
{
    AUTO_FREE size_t *counts = xcalloc(evidence->count, sizeof(*counts));
    for (size_t w = 0; w < evidence->pooled.workload_count; w++) {
        const struct workload_findings *own = &evidence->pooled.workloads[w];
        if (!study_selects(only, own->target->name, own->record->name))
            continue;
        counts[own->replicates->representative.sitting - evidence->sittings] +=
            !own->replicates->count;
        for (size_t i = 0; i < own->replicates->count; i++)
            counts[own->replicates->items[i].sitting - evidence->sittings]++;
    }
    size_t best = 0;
    for (size_t i = 1; i < evidence->count; i++)
        best = counts[i] >= counts[best] ? i : best;
    return &evidence->sittings[best];
}

/* The sides of a study of `fpab compare`, or NULL. */
static const struct side_record *compared_sides(const struct study *study)
{
    const struct workload_record *only = study->target_count ? study->targets->workloads : NULL;
    return plan_origin(&study->plan) == ORIGIN_COMMAND && only && only->side_count == 2
               ? only->sides
               : NULL;
}

static bool find_commands(struct replication *request, struct error *err)
{
    const struct study *study = &request->original->study;
    const struct side_record *compared = compared_sides(study);
    original_suite_release(&request->found);
    request->found = (struct original_suite){0};
    if (compared) {
        for (size_t side = 0; side < COUNT_OF(request->commands); side++)
            string_replace(&request->commands[side],
                           secrets_restore(text_or_unknown(compared[side].command)));
        strbuf_printf(&request->found.foreign, "  A: %s\n  B: %s\n", compared[0].command,
                      compared[1].command);
        return true;
    }
    if (plan_origin(&study->plan) != ORIGIN_BUILT && plan_origin(&study->plan) != ORIGIN_PREBUILT)
        return error_set(err, "%s holds no commands that fpab ran, so it cannot repeat them",
                         request->original->dir);
    const struct strlist suites = {request->operands.items + 1, request->operands.count - 1};
    AUTO(cache) cache = CACHE_INIT;
    return cache_open(&cache, err) &&
           original_suite_find(
               &request->found,
               &(struct original){study, request->original->dir, &request->options.only, &suites},
               &cache, err);
}

/* The original's plan, with what the options change in it. It borrows from both, and @policy. */
static struct plan plan_to_follow(const struct replication *request, struct policy *policy)
{
    const struct study_options *options = &request->options;
    struct plan like = request->original->study.plan;
    if (options->variants.count)
        like.variants = options->variants;
    /* The original's limits on time were for its own goal. */
    if (options->until_decided || options->pairs)
        like.time_limit_s = like.total_time_s = NAN;
    if (options->until_decided) {
        like.goal = GOAL_DECISIONS;
        like.pairs = 0;
    }
    if (like.goal == GOAL_DECISIONS && (request->settings->policy || !like.policy)) {
        like.policy = policy;
        like.policy_file = NULL;
    }
    return like;
}

/* `fpab decide` goes by the studies' own policy only if every study has it. */
static void keep_policy(struct plan *plan, const struct plan *original, const char *named)
{
    if (plan->policy && named)
        string_replace(&plan->policy_file, redact_person(named));
    if (plan->policy || !original->policy)
        return;
    plan->policy = xcalloc(1, sizeof(*plan->policy));
    record_copy(&policy_type, plan->policy, original->policy);
    plan->policy_file = xstrdup(original->policy_file);
}

/* A workload that reports its own result keeps that as its metric. */
static bool apply_metric(struct replication *request, struct error *err)
{
    const char *metric = request->settings->metric;
    struct suite *suite = &request->found.suite;
    AUTO_FREE char *known = NULL;
    if (!metric)
        return true;
    if (!events_resolve(&known, metric, err))
        return error_context(err, "--metric");
    for (size_t t = 0; t < suite->count; t++)
        for (size_t w = 0; w < suite->targets[t].workload_count; w++)
            if (!suite->targets[t].workloads[w].report.name)
                string_replace(&suite->targets[t].workloads[w].metric, xstrdup(known));
    if (compared_sides(&request->original->study))
        string_replace(&request->plan.metric, xstrdup(known));
    return true;
}

/* A replicate that is resumed has its plan already. */
static bool make_plan(struct replication *request, struct error *err)
{
    const struct study *study = &request->original->study;
    struct study_options options = request->options;
    AUTO(policy) policy = POLICY_INIT;
    if (!policy_file_load(&policy, request->settings->policy, err))
        return false;
    if (compared_sides(study) && (options.variants.count || options.until_decided))
        return error_set(err,
                         "%s compares two commands, so it has no variants and no decision (leave "
                         "out --variants and --until-decided)",
                         request->original->dir);
    if (options.resume)
        return true;
    const struct target *owner;
    struct error no_git; /* then the wanted targets are not those that the commit was for */
    options.only = request->found.only;
    options.ref = study->plan.ref && pin_find_repository(&owner, &request->found.suite, &no_git)
                      ? study->plan.ref
                      : NULL;
    const struct plan like = plan_to_follow(request, &policy);
    if (!study_options_plan_like(&request->plan, &like, &options, err))
        return false;
    keep_policy(&request->plan, &study->plan, request->settings->policy);
    /* A study of version 0.1.0 shows its --metric only as the primary one. */
    const char *primary = compared_sides(study) ? study->targets->workloads->primary : NULL;
    if (!request->plan.metric && primary && text_equal(metric_kind(primary), primary))
        request->plan.metric = xstrdup(primary);
    return true;
}

/* Without a terminal the secrets stay missing, and a later error names their variables. */
static bool ask_for_secrets(struct replication *request, struct error *err)
{
    AUTO(strlist) missing = {0};
    secrets_missing(&missing);
    if (!missing.count || !isatty(STDIN_FILENO))
        return true;
    for (size_t i = 0; i < missing.count; i++) {
        AUTO_FREE char *prompt =
            xasprintf("The study left out the secret %s. Its value here: ", missing.items[i]);
        const char *value = getpass(prompt);
        if (value)
            secrets_define(missing.items[i], value);
    }
    return find_commands(request, err);
}

static bool get_consent(const struct replication *request, bool yes, struct error *err)
{
    if (!request->found.foreign.length)
        return true;
    AUTO_FREE char *text = xasprintf("Repeating %s runs these commands as you. They are its "
                                     "author's, and no recipe that comes with fpab.\n\n%s",
                                     request->original->dir, request->found.foreign.data);
    AUTO_FREE char *safe = text_printable(text);
    fprintf(stderr, "%s\n%s", safe, yes ? "" : "Run them? [y/N] ");
    AUTO_FREE char *answer = NULL;
    if (yes || (getline(&answer, &(size_t){0}, stdin) > 0 &&
                text_fits("[Yy]?([Ee][Ss])", text_chomp(answer))))
        return true;
    fputs(isatty(STDIN_FILENO) && !feof(stdin) ? "" : "\n", stderr);
    return error_set(err, "nothing was run (if you trust those commands, answer y or add --yes)");
}

static bool check_seed(const struct replication *request, struct error *err)
{
    for (size_t i = 0; !request->options.resume && i < request->evidence.count; i++)
        if (request->evidence.sittings[i].study.plan.seed == request->plan.seed)
            return error_set(err,
                             "%s has that seed, and so those layouts: give another --seed, or none",
                             request->evidence.sittings[i].dir);
    return true;
}

/* Settles all that can be settled without running anything. */
static bool prepare(struct replication *request, struct error *err)
{
    if (!request->options.output)
        return error_set(err, "'replicate' needs -o DIR, a new folder for the replicate");
    if (!evidence_load(&request->evidence, &(struct strlist){request->operands.items, 1},
                       &(struct evidence_options){.stored_names = true}, err) ||
        !check_only(request, err))
        return false;
    request->original = choose_original(&request->evidence, &request->options.only);
    if (!find_commands(request, err) || !make_plan(request, err) || !check_seed(request, err) ||
        !get_consent(request, request->settings->yes, err) || !ask_for_secrets(request, err) ||
        !apply_metric(request, err))
        return false;
    /* The plan has its own selection, which --resume must not find contradicted. */
    request->options.only = (struct strlist){0};
    return true;
}

/* Says what will differ from the original, so that nobody waits an hour to learn it. */
static void warn_early(const struct replication *request, const struct supply *supply)
{
    AUTO(strlist) warnings = {0};
    strlist_extend(&warnings, &request->found.missed);
    const struct study *study = &request->original->study;
    for (size_t t = 0; supply->origin->supply.outline && t < study->target_count; t++) {
        size_t place = suite_find(supply->suite, study->targets[t].name);
        AUTO(strlist) rows = {0};
        if (place >= supply->suite->count || !study->targets[t].build_count ||
            supply->suite->targets[place].root || supply->suite->targets[place].prebuilt)
            continue;
        supply->origin->supply.outline(supply, place, &rows);
        const char *theirs = study->targets[t].builds[0].compiler;
        AUTO_FREE char *warning =
            xasprintf("the study's compiler was %s, and that is not the one here", theirs);
        if (!strlist_has(&rows, theirs))
            strlist_add_unique(&warnings, warning);
    }
    for (size_t i = 0; i < warnings.count; i++)
        observer_note(supply->observer, "%s", warnings.items[i]);
}

/* Starts a study by the @fresh plan. With NULL, it adds to the one that @session has resumed. */
static bool measure_suite(struct session *session, struct replication *request, struct plan *fresh,
                          struct error *err)
{
    const char *dir = request->options.output;
    struct suite *suite = &request->found.suite;
    const struct plan *plan = fresh ? fresh : &session->study.plan;
    AUTO(pipeline) pipeline = {0};
    session->refused = true;
    if (!suite_select(suite, &plan->only, err) || !pin_to_plan(suite, plan, err))
        return false;
    if (!fresh)
        pin_to_study(suite, &session->study, session->store.dir);
    if (!preflight_prepare(&pipeline, session, suite, fresh, suite_origin(suite), err) ||
        !cache_open(&session->cache, err) ||
        (fresh && !session_create(session, fresh, suite, dir, NULL, err)))
        return false;
    session->refused = false;
    locations_write(&session->cache, dir, &request->found.paths);
    warn_early(request, &pipeline.supply);
    struct target_step step = pairs_step(session);
    return pipeline_run(&pipeline, &step, err);
}

static char *describe_next_step(const struct replication *request)
{
    const char *theirs = request->operands.items[0], *ours = request->options.output;
    AUTO_FREE char *parent = path_dir(ours);
    AUTO_FREE char *real_parent = realpath(parent, NULL);
    AUTO_FREE char *real_theirs = realpath(theirs, NULL);
    AUTO(strlist) dirs = {0};
    if (!request->options.until_decided)
        strlist_add(&dirs, theirs);
    if (!dirs.count || !text_equal(real_parent, real_theirs) ||
        text_equal(request->original->dir, theirs))
        strlist_add(&dirs, ours);
    AUTO_FREE char *command = command_line_to_decide(&dirs, request->settings->policy);
    return xasprintf("%s:\n    %s",
                     request->options.until_decided ? "To decide by the new study"
                                                    : "To count it in, or to have its author do so",
                     command);
}

static void add_agreement(struct strbuf *out, const struct replication *request,
                          const struct study *replicate)
{
    AUTO(findings) findings = findings_of(replicate, replicate->plan.margin_pct);
    AUTO(difference)
    difference = difference_of(&request->original->findings, &findings, findings.margin_pct);
    difference_agreement(out, &difference, request->original->dir, request->evidence.findings,
                         &request->found.missed, terminal_width());
    AUTO_FREE char *next = describe_next_step(request);
    strbuf_putc(out, '\n');
    paragraph_render(out, "", next, terminal_width());
}

static bool run(struct invocation *call, struct error *err)
{
    const struct replicate_settings *settings = call->settings;
    AUTO(replication) request = {settings->study, settings, .operands = call->operands};
    const struct study_options *options = &request.options;
    if (!prepare(&request, err) || !invocation_open_platform(call, err))
        return false;
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    if (options->resume && !study_options_resume(&session, options, err))
        return false;
    struct plan *fresh = options->resume ? NULL : &request.plan;
    bool ok = compared_sides(&request.original->study)
                  ? compare_commands(&session, request.commands, fresh,
                                     fresh ? fresh : &session.study.plan, options->output, err)
                  : measure_suite(&session, &request, fresh, err);
    if (!run_finish(call, &session, ok, err))
        return false;
    add_agreement(&call->out, &request, &session.study);
    return true;
}

#define AT(member) offsetof(struct replicate_settings, member)

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, AT(study.output), "DIR", "the replicate's folder"},
    {"only", 0, OPTION_LIST, AT(study.only), "GLOB", ONLY_HELP},
    {"yes", 'y', OPTION_FLAG, AT(yes), NULL, "run the study's commands without asking"},
    {"precision-of", 0, OPTION_TEXT, AT(study.precision_of), "WHAT",
     "workloads, or packages: their means"},
    {"until-decided", 0, OPTION_FLAG, AT(study.until_decided), NULL,
     "measure each package until this study alone decides it"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "the budgets by which to decide (default: the study's own)"},
    {"variants", 0, OPTION_LIST, AT(study.variants), "A,B",
     "build these in place of the study's, the baseline first"},
    {"metric", 0, OPTION_TEXT, AT(metric), "NAME",
     "judge workloads by this, as in wall_time, unless they report their own result"},
    {0},
};

const struct subcommand replicate_command = {
    .name = "replicate",
    .operands = "STUDY [SUITE...]",
    .summary = "repeat a study here with a new seed, and print what agrees",
    .description =
        "Builds and measures what STUDY did, by its plan unless an option says otherwise, and "
        "names whatever it could not reproduce. Unless its recipes come with fpab, it shows their "
        "commands and asks first. STUDY may be a folder of studies. Name a SUITE only to use that "
        "in place of the study's recipes.",
    .example = "fpab replicate their-study --only lua -o my-replicate",
    .options = {options, measuring_options},
    .settings_size = sizeof(struct replicate_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
