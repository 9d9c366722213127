/* The traced run: stores what each side mapped, for the proof, and sets up what varies between
 * pairs. */

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/stopping/stopping.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/pair/input_listing.h"
#include "harness/probe/time_sampling.h"
#include "harness/process/interrupt.h"
#include "harness/sides/forecast.h"
#include "harness/suite/shipped.h"

static void describe_side(struct side_record *record, const struct trial *trial, size_t side,
                          const struct outcome *traced)
{
    const struct origin *origin = trial->sides->origin;
    record->command = secrets_conceal(workload_command(trial->workload, side));
    record->output_sha256 = xstrdup(traced->output_sha256);
    record->sampled = traced->ptrace_refused;
    for (size_t i = 0; i < traced->mapped.count; i++) {
        struct object_record *object = ARRAY_PUSH(record->objects, record->object_count);
        bool own;
        object->path = trial_name_file(trial, side, traced->mapped.items[i], &own);
        if (origin->files.inspect)
            origin->files.inspect(trial->sides, side, traced, traced->mapped.items[i], object);
        session_redact_note(trial->session, object->census.unknown);
    }
}

static char *rebuilt_code(const struct side_record *side)
{
    struct strbuf hashes = {0};
    for (size_t i = 0; i < side->object_count; i++)
        if (side->objects[i].census.code_sha256)
            strbuf_puts(&hashes, side->objects[i].census.code_sha256);
    return strbuf_take(&hashes);
}

/* Samples already stored must have come from the very code that runs now. */
static bool check_code(const struct setup *setup, const struct reply *reply, struct error *err)
{
    const struct trial *trial = setup->trial;
    for (size_t side = 0; side < trial->side_count; side++) {
        AUTO(side_record) now = {0};
        describe_side(&now, trial, side, &reply->outcomes[side]);
        const struct side_record *then = &trial->record->sides[side];
        AUTO_FREE char *code_then = rebuilt_code(then);
        AUTO_FREE char *code_now = rebuilt_code(&now);
        if (!then->sampled && !now.sampled && !text_equal(code_then, code_now))
            return session_refuse(trial->session, err,
                                  "cannot add to the study: what %s runs has changed; start a new "
                                  "study with another -o",
                                  trial->label);
    }
    return true;
}

/* And from the very same input. */
static bool check_input(const struct setup *setup, struct error *err)
{
    const struct trial *trial = setup->trial;
    const struct input_marks *marks = trial->record->input_marks;
    const char *changed =
        marks ? input_marks_change(marks, &setup->input_files, setup->launches[0].dir) : NULL;
    return !changed ||
           session_refuse(trial->session, err,
                          "cannot add to the study: %s has changed since %s was "
                          "measured on it; undo that, or start a new study with another -o",
                          changed, trial->label);
}

static void record_traces(const struct setup *setup, const struct reply *reply)
{
    const struct trial *trial = setup->trial;
    struct workload_record *record = trial->record;
    for (size_t side = 0; side < reply->count; side++)
        describe_side(ARRAY_PUSH(record->sides, record->side_count), trial, side,
                      &reply->outcomes[side]);
    if (!record->input_marks)
        record->input_marks = input_marks_take(&setup->input_files, setup->launches[0].dir);
    const struct target *target = trial->sides->target;
    AUTO(strlist) own = setup_own_folders(setup);
    if (!record->inputs && target->file && !shipped_holds(target->file))
        record->inputs = input_list_take(target, trial->workload, &setup->input_files, &own);
    if (trial->sides->origin->files.review)
        trial->sides->origin->files.review(trial->sides, trial->workload, record);
}

static void find_inputs(struct pair_runner *runner, const struct outcome *traced)
{
    const struct trial *trial = runner->setup->trial;
    const struct origin *origin = trial->sides->origin;
    for (size_t i = 0; origin->files.find_copies && i < traced->read.count; i++) {
        /* Code is written anew for each layout. */
        if (strlist_has(&traced->mapped, traced->read.items[i]))
            continue;
        AUTO(strlist) copies = {0};
        AUTO_FREE char *name =
            origin->files.find_copies(trial->sides, traced->read.items[i], &copies);
        if (name)
            inputs_add(&runner->inputs, name, &copies);
    }
    /* A change may alter what the set-up makes, so each commit's sides are compared apart. */
    size_t each = trial->session->study.plan.change ? HEAD_OMIT : trial->side_count;
    for (size_t first = 0; first < trial->side_count && !trial->record->mismatch; first += each)
        trial->record->mismatch = inputs_find_unequal(&runner->inputs, first, first + each,
                                                      runner->setup->start, runner->setup->end);
}

static void add_unshared(struct strlist *files, const struct strlist *own,
                         const struct strlist *other)
{
    for (size_t i = 0; i < own->count; i++)
        if (!strlist_has(other, own->items[i]))
            strlist_add_unique(files, own->items[i]);
}

/* Ready commands have no copies of their files that could change sides. */
static void find_unshared_files(struct pair_runner *runner, const struct reply *reply)
{
    for (size_t side = 0; runner->setup->trial->workload->side_runs.count && side < reply->count;
         side++) {
        const struct outcome *own = &reply->outcomes[side], *other = &reply->outcomes[!side];
        add_unshared(&runner->unshared_files, &own->mapped, &other->mapped);
        add_unshared(&runner->unshared_files, &own->read, &other->read);
    }
}

static void keep_findings(struct probes *probes, const struct reply *reply)
{
    struct traced *traced = &probes->traced;
    struct sides *sides = probes->trial->sides;
    traced->ended_by_timer = true;
    for (size_t side = 0; side < reply->count; side++) {
        const struct outcome *outcome = &reply->outcomes[side];
        setup_note_input(probes->runner->setup, side,
                         workload_command(probes->trial->workload, side), outcome);
        if (sides->origin->files.note_use)
            sides->origin->files.note_use(sides, side, outcome);
        traced->left_group |= outcome->left_group;
        traced->ptrace_refused |= outcome->ptrace_refused;
        traced->rss_kib += outcome_value(outcome, METRIC_MAX_RSS);
        probes->runner->kills |= outcome->kills;
        traced->ended_by_timer &= outcome->ended_by_timer;
        traced->clock_reads = MAX(traced->clock_reads, outcome->clock_reads);
        traced->cpu_s[side] = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
    }
}

static void find_outside(struct pair_runner *runner, const struct outcome *traced)
{
    const struct cache *cache = &runner->setup->trial->session->cache;
    AUTO(strlist) folders = setup_own_folders(runner->setup);
    const struct launch *launch = &runner->setup->launches[0];
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, &traced->outside);
    if (launch->input && launch->mask)
        strlist_take(&paths, path_join(launch->dir, launch->input));
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *real = path_real_place(paths.items[i]);
        if (real && (path_is_outside(real, &folders) || cache_is_outside_entries(cache, real)))
            file_states_add(&runner->outside, paths.items[i], USE_READ);
    }
}

/* They may quote the linker. Returns true. */
static bool redact_layout_notes(const struct trial *trial)
{
    for (size_t side = 0; side < trial->record->side_count; side++) {
        const struct side_record *own = &trial->record->sides[side];
        for (size_t i = 0; i < own->object_count; i++)
            if (own->objects[i].layouts)
                session_redact_note(trial->session, own->objects[i].layouts->why_not);
    }
    return true;
}

/* A new workload that cannot be relinked is measured on a single layout. A resumed one must go on
 * as it began, and so fails. */
static bool set_up_layouts(const struct setup *setup, bool resumed, struct error *err)
{
    const struct trial *trial = setup->trial;
    const struct layout_request request = {trial->record, trial->number, setup->end,
                                           &setup->claimed, trial->session->study.plan.seed};
    const struct origin *origin = trial->sides->origin;
    bool off = trial->session->study.plan.layouts == LAYOUTS_OFF;
    if (trial->record->single_layout)
        return true;
    if (off || !origin->layouts)
        note_set_error(err, NOTE(off ? CODE_LAYOUTS_OFF : origin->single_layout_code));
    else if (origin->layouts->vary(trial->sides, &request, err))
        return redact_layout_notes(trial);
    AUTO_NOTE struct note *why_not = err->note;
    if (!interrupt_check(err))
        return false;
    if (resumed)
        return note_fail(err, note_copy(why_not));
    trial->record->single_layout = session_redact_note(trial->session, note_copy(why_not));
    return true;
}

/* Only a function whose offset has a known distribution can be allowed for. */
static void keep_scattered(const struct trial *trial, size_t side, bool varied)
{
    struct side_record *own = &trial->record->sides[side];
    uint64_t address;
    size_t kept = 0;
    for (size_t i = 0; i < own->hot_count; i++)
        if (varied && kept < MAX_HOT_FUNCTIONS &&
            trial->sides->origin->layouts->locate(trial->sides, side, 0, &own->hot[i], &address))
            own->hot[kept++] = own->hot[i];
        else
            record_release(&hot_function_type, &own->hot[i]);
    own->hot_count = kept;
}

/* Gives the launches what the trace has shown that their later runs need. */
static void adapt_launches(struct setup *setup, const struct reply *traced)
{
    bool is_direct = true;
    for (size_t side = 0; side < traced->count; side++)
        is_direct &= traced->outcomes[side].can_be_direct;
    for (size_t side = 0; side < traced->count; side++) {
        struct launch *launch = &setup->launches[side];
        launch->view.is_direct = is_direct;
        /* Each side is watched for the files that any side wrote, at its own place. */
        for (size_t writer = 0; writer < traced->count; writer++)
            for (size_t i = 0; i < traced->outcomes[writer].written.count; i++) {
                AUTO_FREE char *own = text_replace(traced->outcomes[writer].written.items[i],
                                                   setup->launches[writer].mask, launch->mask);
                strlist_add_unique(&launch->written, own);
            }
        /* An overlay copies a file at its first change. That would count as the workload's time,
         * and in lockstep it starts over with each turn, and so never ends. */
        strlist_extend(&launch->view.copied, &traced->outcomes[0].changed);
        if (setup->compares != COMPARE_NOTHING && !setup->trial->workload->server)
            launch->known_output = xstrdup(traced->outcomes[side].output_hash);
    }
}

static bool all_ran(const struct reply *reply)
{
    for (size_t side = 0; side < reply->count; side++)
        if (!reply->outcomes[side].reading_count)
            return false;
    return true;
}

/* Runs the traced pair, and learns from it all that later pairs need. */
static bool run_traced(struct probes *probes, struct pair_run *run, struct job_sampler *sampler,
                       struct error *err)
{
    const struct trial *trial = probes->trial;
    struct pair_runner *runner = probes->runner;
    const struct reply *reply = &run->reply;
    run->spec = (struct pair_spec){.mode = JOB_TRACE, .stream = "proof", .sampler = sampler};
    if (!pair_runner_run(runner, run, 1, err))
        return false;
    runner->pair_s = run->seconds;
    keep_findings(probes, reply);
    probe_shares(probes, reply);
    const struct notes *warnings = &reply->outcomes[0].warnings;
    for (size_t i = 0; i < warnings->count; i++)
        trial_warn(trial, session_redact_note(trial->session, note_copy(&warnings->items[i])));
    find_unshared_files(runner, reply);
    find_outside(runner, &reply->outcomes[0]);
    adapt_launches(runner->setup, reply);
    return true;
}

/* Says how long the rest of the study will take. That is for the first workload to do, and for a
 * later one if it turns out to be slow. */
static void tell_forecast(const struct probes *probes)
{
    const struct trial *trial = probes->trial;
    struct session *session = trial->session;
    const struct plan plan = session_plan(session);
    size_t lanes = MIN(probes->runner->setup->lane_room,
                       plan.auto_lanes && !probes->traced.shares ? SIZE_MAX : MAX(plan.lanes, 1)),
           workloads = 0;
    double run_s = probes->runner->pair_s / (double)trial->side_count;
    if (session->has_forecast && !forecast_overruns(&plan, run_s, lanes))
        return;
    session->has_forecast = true;
    for (size_t t = 0; t < session->study.target_count; t++) {
        const struct target_record *target = &session->study.targets[t];
        for (size_t w = 0; w < target->workload_count && !target->failure; w++)
            workloads += workload_is_live(&target->workloads[w]);
    }
    AUTO_FREE char *text = forecast_measuring(&plan, run_s, lanes, workloads);
    observer_note(session->observer, "%s: %s", trial->label, text);
}

bool probe_trace(struct probes *probes, struct error *err)
{
    const struct trial *trial = probes->trial;
    const struct setup *setup = probes->runner->setup;
    bool resumed = trial->record->state == WORKLOAD_MEASURING;
    AUTO(time_sampling) sampling = {0};
    AUTO(pair_run) run = {0};
    if (!run_traced(probes, &run, resumed ? NULL : time_sampling_join_trace(&sampling, probes),
                    err))
        return false;
    if (all_ran(&run.reply) && resumed &&
        !(check_code(setup, &run.reply, err) && check_input(setup, err)))
        return false;
    find_inputs(probes->runner, &run.reply.outcomes[0]);
    if (all_ran(&run.reply) && !resumed) {
        tell_forecast(probes);
        record_traces(setup, &run.reply);
    }
    bool ok = trial_check_proof(trial, err) && judge_pair(probes->judge, &run, err) &&
              (resumed || time_sampling_finish(&sampling, probes, &run.reply, err)) &&
              set_up_layouts(setup, resumed, err);
    for (size_t side = 0; !resumed && side < trial->record->side_count; side++)
        keep_scattered(trial, side, ok && !trial->record->single_layout);
    return ok;
}

bool probe_layouts(struct probes *probes, struct error *err)
{
    return set_up_layouts(probes->runner->setup, true, err);
}

/* Setting up layouts has checked that they come from the very code that was measured. */
bool probe_trace_again(struct probes *probes, struct job_sampler *sampler, struct error *err)
{
    const struct trial *trial = probes->trial;
    const struct setup *setup = probes->runner->setup;
    bool is_drawn = !trial->record->single_layout;
    AUTO(pair_run) run = {0};
    if (!run_traced(probes, &run, sampler, err))
        return false;
    return (!all_ran(&run.reply) ||
            ((is_drawn || check_code(setup, &run.reply, err)) && check_input(setup, err))) &&
           judge_pair(probes->judge, &run, err);
}
