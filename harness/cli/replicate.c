#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/pooled/evidence.h"
#include "analysis/render/table.h"
#include "analysis/trend/difference_output.h"
#include "harness/cli/measuring.h"
#include "harness/cli/platform.h"
#include "harness/cli/ready_commands.h"
#include "harness/measure/pairs.h"
#include "harness/session/original.h"
#include "harness/session/preflight.h"
#include "harness/suite/locations.h"
#include "harness/suite/pin.h"

struct request {
    struct measuring options;
    struct strlist operands;
    struct evidence evidence;
    const struct sitting *original; /* the study of it that is repeated */
    struct original_suite found;
    char *commands[2]; /* of a study of `fpab compare` */
    struct plan plan;
};

static void request_release(struct request *request)
{
    measuring_release(&request->options);
    strlist_release(&request->operands);
    evidence_release(&request->evidence);
    original_suite_release(&request->found);
    free(request->commands[0]);
    free(request->commands[1]);
    plan_release(&request->plan);
}

static bool check_only(const struct request *request, struct error *err)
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

/* Of several, the newest of those with the most replicates of what is wanted. */
static const struct sitting *choose_original(const struct evidence *evidence,
                                             const struct strlist *only)
{
    AUTO_FREE size_t *counts = xcalloc(evidence->count, sizeof(*counts));
    for (size_t w = 0; w < evidence->pooled.workload_count; w++) {
        const struct workload_findings *own = &evidence->pooled.workloads[w];
        if (!study_selects(only, own->target->name, own->record->name))
            continue;
        counts[own->replicates->lead.sitting - evidence->sittings] += !own->replicates->count;
        for (size_t i = 0; i < own->replicates->count; i++)
            counts[own->replicates->items[i].sitting - evidence->sittings]++;
    }
    size_t best = 0;
    for (size_t i = 1; i < evidence->count; i++)
        best = counts[i] >= counts[best] ? i : best;
    return &evidence->sittings[best];
}

/* The sides of a study of `fpab compare`, or NULL. */
static const struct side_record *ready_sides(const struct study *study)
{
    const struct workload_record *only = study->target_count ? study->targets->workloads : NULL;
    return plan_origin(&study->plan) == ORIGIN_COMMAND && only && only->side_count == 2
               ? only->sides
               : NULL;
}

static bool find_commands(struct request *request, struct error *err)
{
    const struct study *study = &request->original->study;
    const struct side_record *ready = ready_sides(study);
    original_suite_release(&request->found);
    request->found = (struct original_suite){0};
    if (ready) {
        for (size_t side = 0; side < COUNT_OF(request->commands); side++)
            string_replace(&request->commands[side],
                           secrets_restore(text_or_unknown(ready[side].command)));
        strbuf_printf(&request->found.foreign, "  A: %s\n  B: %s\n", ready[0].command,
                      ready[1].command);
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

/* One that resumes has its own in its plan. */
static bool make_plan(struct request *request, struct error *err)
{
    const struct study *study = &request->original->study;
    struct measuring options = request->options;
    const struct target *has_commit;
    options.only = request->found.only;
    options.ref = study->plan.ref && pin_find(&has_commit, &request->found.suite, err)
                      ? study->plan.ref
                      : NULL;
    if (options.resume)
        return true;
    if (!measuring_plan_like(&request->plan, &study->plan, &options, err))
        return false;
    /* A study of version 0.1.0 shows its --metric only as the primary one. */
    const char *primary = ready_sides(study) ? study->targets->workloads->primary : NULL;
    if (!request->plan.metric && primary && text_equal(metric_kind(primary), primary))
        request->plan.metric = xstrdup(primary);
    return true;
}

/* Away from a terminal they stay missing, and the error names their variables. */
static bool ask_for_secrets(struct request *request, struct error *err)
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

static bool get_consent(const struct request *request, struct error *err)
{
    if (!request->found.foreign.length)
        return true;
    AUTO_FREE char *text = xasprintf("Repeating %s runs these commands as you. They are its "
                                     "author's, and no recipe that comes with fpab.\n\n%s",
                                     request->original->dir, request->found.foreign.data);
    AUTO_FREE char *safe = text_printable(text);
    fprintf(stderr, "%s\n%s", safe, request->options.yes ? "" : "Run them? [y/N] ");
    AUTO_FREE char *answer = NULL;
    if (request->options.yes || (getline(&answer, &(size_t){0}, stdin) > 0 &&
                                 text_fits("[Yy]?([Ee][Ss])", text_chomp(answer))))
        return true;
    fputs(isatty(STDIN_FILENO) && !feof(stdin) ? "" : "\n", stderr);
    return error_set(err, "nothing was run (if you trust those commands, answer y or add --yes)");
}

static bool check_seed(const struct request *request, struct error *err)
{
    for (size_t i = 0; !request->options.resume && i < request->evidence.count; i++)
        if (request->evidence.sittings[i].study.plan.seed == request->plan.seed)
            return error_set(err,
                             "%s has that seed, and so those layouts: give another --seed, or none",
                             request->evidence.sittings[i].dir);
    return true;
}

/* All that can be settled without running anything. */
static bool prepare(struct request *request, struct error *err)
{
    if (!request->options.output)
        return error_set(err, "'replicate' needs -o DIR, a new folder for the replicate");
    if (!evidence_load(&request->evidence, &(struct strlist){request->operands.items, 1},
                       &(struct evidence_options){0}, err) ||
        !check_only(request, err))
        return false;
    request->original = choose_original(&request->evidence, &request->options.only);
    if (!find_commands(request, err) || !make_plan(request, err) || !check_seed(request, err) ||
        !get_consent(request, err) || !ask_for_secrets(request, err))
        return false;
    strlist_release(&request->options.only);
    return true;
}

/* So that nobody waits for an hour to learn it. */
static void warn_early(const struct request *request, const struct builder *builder)
{
    AUTO(strlist) warnings = {0};
    strlist_extend(&warnings, &request->found.missed);
    const struct study *study = &request->original->study;
    for (size_t t = 0; builder->origin->outline && t < study->target_count; t++) {
        size_t place = suite_find(builder->suite, study->targets[t].name);
        AUTO(strlist) rows = {0};
        if (place >= builder->suite->count || !study->targets[t].build_count ||
            builder->suite->targets[place].root || builder->suite->targets[place].prebuilt)
            continue;
        builder->origin->outline(builder, place, &rows);
        const char *theirs = study->targets[t].builds[0].compiler;
        AUTO_FREE char *warning =
            xasprintf("the study's compiler was %s, and that is not the one here", theirs);
        if (!strlist_has(&rows, theirs))
            strlist_add_unique(&warnings, warning);
    }
    for (size_t i = 0; i < warnings.count; i++)
        observer_note(builder->observer, "%s", warnings.items[i]);
}

static bool measure_suite(struct session *session, struct request *request, struct error *err)
{
    const struct measuring *options = &request->options;
    struct suite *suite = &request->found.suite;
    struct plan *plan = options->resume ? &session->study.plan : &request->plan;
    AUTO(pipeline) pipeline = {0};
    session->refused = true;
    if (!suite_select(suite, &plan->only, err) || !suite_follow(suite, plan, err))
        return false;
    if (options->resume)
        pin_measured(suite, &session->study, session->store.dir);
    if (!preflight_prepare(&pipeline, session, suite, options->resume ? NULL : plan,
                           suite_origin(suite), err) ||
        !cache_open(&session->cache, err) ||
        (!options->resume && !session_create(session, plan, suite, options->output, NULL, err)))
        return false;
    session->refused = false;
    locations_write(&session->cache, options->output, &request->found.paths);
    warn_early(request, &pipeline.builder);
    struct target_step step = pairs_step(session);
    return pipeline_run(&pipeline, &step, err);
}

static bool measure(struct session *session, struct request *request, struct error *err)
{
    const struct measuring *options = &request->options;
    const struct side_record *ready = ready_sides(&request->original->study);
    if (options->resume && !measuring_resume(session, options, err)) {
        session->refused = true;
        return false;
    }
    if (!ready)
        return measure_suite(session, request, err);
    const struct plan *plan = options->resume ? &session->study.plan : &request->plan;
    const struct ready_commands commands = {{request->commands[0], request->commands[1]},
                                            plan->timeout_s > 0 ? plan->timeout_s
                                                                : DEFAULT_TIMEOUT_S,
                                            plan->check_output,
                                            plan->metric};
    return ready_commands_compare(session, options->resume ? NULL : &request->plan, &commands,
                                  options->output, err);
}

static int print_agreement(const struct request *request, const struct study *replicate)
{
    AUTO(findings) findings = findings_of(replicate, replicate->plan.margin_pct);
    AUTO(difference)
    difference = difference_of(&request->original->findings, &findings, findings.margin_pct);
    AUTO(strbuf) out = {0};
    difference_agreement(&out, &difference, request->original->dir, request->evidence.findings,
                         &request->found.missed, terminal_width());
    AUTO_FREE char *theirs = text_shell_word(request->operands.items[0]);
    AUTO_FREE char *ours = text_shell_word(request->options.output);
    AUTO_FREE char *next = xasprintf(
        "To count it in, or to have its author do so:\n    fpab decide %s %s", theirs, ours);
    strbuf_putc(&out, '\n');
    paragraph_render(&out, "", next, terminal_width());
    return terminal_print(&out);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(request) request = {0};
    int status;
    if (!command_line_parse(command, args, &request.options, &request.operands, &status))
        return status;
    struct error err;
    if (!prepare(&request, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(platform) platform = {0};
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(&platform, &progress.observer);
    bool ok = measure(&session, &request, &err);
    progress_release(&progress);
    status = measuring_finish(&session, ok, &err);
    int printed = ok ? print_agreement(&request, &session.study) : EXIT_DONE;
    return status ? status : printed;
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct measuring, output), "DIR",
     "the replicate's folder"},
    {"only", 0, OPTION_LIST, offsetof(struct measuring, only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"yes", 'y', OPTION_FLAG, offsetof(struct measuring, yes), NULL,
     "run the study's commands without asking"},
    {"precision-of", 0, OPTION_TEXT, offsetof(struct measuring, precision_of), "WHAT",
     "workloads, or packages: their means"},
    {0},
};

const struct cli_command replicate_command = {
    .name = "replicate",
    .operands = "STUDY [SUITE...]",
    .summary = "repeat a study here with a new seed, and print what agrees",
    .description =
        "Builds and measures what STUDY did, by its plan unless an option says otherwise, and "
        "names whatever it could not reproduce. Unless its recipes come with fpab, it shows their "
        "commands and asks first. STUDY may be a folder of studies. Name a SUITE only to use that "
        "in place of the study's recipes.",
    .example = "fpab replicate their-study --only lua -o my-replicate",
    .options = options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
