#include "harness/probe/time_sampling.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/exec/traced_run.h"
#include "harness/host/cpus.h"
#include "harness/inspect/census.h"

enum { WANTED_SAMPLES = 1000, MAX_HOLDERS = 24, LINE_BYTES = 64, HOTTEST_LINES = 4 };
enum { WANTED_STOPS = 40, MAX_STOPPED_PAIRS = 8 };

static const double min_hot_share = 0.015;

/* Prime, so that they keep no step with the kernel's tick. */
static const uint64_t frequencies[] = {997, 4999, 19997};
/* Nobody knows yet how long the traced run will take. This is enough from a tenth of a second on.
 */
static const uint64_t trace_frequency = 9973;

/* A function that was sampled. Its symbol's tag is its place in the list, counted from 1. */
struct sampled_function {
    const struct symbol *symbol;
    size_t holder;
    enum frame_class frame;
    uint64_t samples;
};

struct sample {
    struct site site;
    double monotonic_s;
};

struct side_sampler {
    const struct trial *trial;
    size_t side;
    struct sample_sink sink;
    struct time_split split;
    struct sampled_function *functions;
    size_t function_count;
    struct numbers lines; /* the samples in each cache line of code */
    struct index line_places;
    /* A server's samples are counted once it is known in which part of its life they fell. */
    struct sample *waiting;
    size_t waiting_count;
};

static void side_sampler_release(struct side_sampler *own)
{
    spaces_release(&own->sink.spaces);
    record_release(&time_split_type, &own->split);
    index_release(&own->line_places);
    numbers_release(&own->lines);
    free(own->functions);
    free(own->waiting);
}

void time_sampling_release(struct time_sampling *run)
{
    for (size_t side = 0; side < run->count; side++)
        side_sampler_release(&run->sides[side]);
    free(run->sides);
    *run = (struct time_sampling){0};
}

static size_t find_holder(struct side_sampler *own, const struct site *site)
{
    const struct trial *trial = own->trial;
    struct time_split *split = &own->split;
    const char *file = site->object ? site->object->path : "[unknown]", *input = NULL;
    enum provenance provenance =
        !site->object || text_equal(file, "[generated code]") || text_starts_with(file, "/memfd:")
            ? MADE_AT_RUN_TIME
        : *file == '['
            ? MADE_ELSEWHERE
            : trial->sides->origin->files.provenance(trial->sides, own->side, file,
                                                     &site->object->image, site->address, &input);
    bool is_own;
    AUTO_FREE char *path = trial_name_file(trial, own->side, file, &is_own);
    /* The members of the system's archives are too many to tell anything. */
    AUTO_FREE char *part = input && provenance == MADE_ELSEWHERE
                               ? xstrndup(input, strcspn(input, "("))
                               : xstrdup(input);
    for (size_t i = 0; i < split->count; i++)
        if (split->holders[i].provenance == provenance &&
            text_equal(split->holders[i].path, path) && text_equal(split->holders[i].input, part))
            return i;
    *ARRAY_PUSH(split->holders, split->count) =
        (struct time_holder){xstrdup(path), xstrdup(part), .provenance = provenance};
    return split->count - 1;
}

static struct sampled_function *function_at(struct side_sampler *own, const struct site *site)
{
    if (!site->symbol->tag) {
        *ARRAY_PUSH(own->functions, own->function_count) = (struct sampled_function){
            site->symbol, find_holder(own, site),
            census_classify(&site->object->image, &site->object->unwind, &site->symbol->range), 0};
        site->symbol->tag = own->function_count;
    }
    return &own->functions[site->symbol->tag - 1];
}

/* Processes have other addresses, so a line is known by its file. */
static void count_line(struct side_sampler *own, struct site site)
{
    char line[40];
    snprintf(line, sizeof(line), "%p %" PRIx64, (void *)site.object, site.address / LINE_BYTES);
    size_t place = index_get(&own->line_places, line);
    if (place == NOT_INDEXED) {
        place = own->lines.count;
        index_set(&own->line_places, line, place);
    }
    *numbers_slot(&own->lines, place) += site.object != NULL;
}

static void count_sample(struct side_sampler *own, struct site site)
{
    count_line(own, site);
    if (!site.object || !site.symbol->range.end) {
        size_t place = find_holder(own, &site);
        own->split.holders[place].samples++;
        return;
    }
    struct sampled_function *function = function_at(own, &site);
    struct time_holder *holder = &own->split.holders[function->holder];
    function->samples++;
    holder->samples++;
    holder->reusing += function->frame == FRAME_REUSED;
    holder->framed += function->frame == FRAME_PRESENT;
}

static void take_sample(void *context, struct process *process, const struct perf_record *record)
{
    struct side_sampler *own = context;
    struct site site = process_locate(process, record->ip);
    if (own->trial->workload->server)
        *ARRAY_PUSH(own->waiting, own->waiting_count) =
            (struct sample){site, 1e-9 * (double)record->time_ns};
    else
        count_sample(own, site);
}

static int by_size(const void *left, const void *right)
{
    return numbers_descending(left, right, 1);
}

static void finish_counting(struct side_sampler *own, const struct outcome *outcome)
{
    for (size_t i = 0; i < own->waiting_count; i++) {
        const struct sample *sample = &own->waiting[i];
        if (!(outcome->served_to_s > 0) || (sample->monotonic_s >= outcome->served_from_s &&
                                            sample->monotonic_s <= outcome->served_to_s))
            count_sample(own, sample->site);
    }
    array_sort(own->lines.items, own->lines.count, sizeof(*own->lines.items), by_size);
    for (size_t i = 0; i < HOTTEST_LINES; i++)
        own->split.in_hottest_lines += (uint64_t)numbers_at(&own->lines, i);
    own->split.lost = own->sink.lost;
    own->split.cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9 - outcome->before_exec_s;
}

/* Code that could not be read would pass for code that the build hid. */
static void refuse_if_unread(struct time_sampling *run, const struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->object_count; i++)
        if (spaces->objects[i]->out_of_files) {
            error_format(&run->job.why_refused,
                         "too many files are open to read %s: raise 'ulimit -n'",
                         spaces->objects[i]->path);
            run->job.refused = true;
        }
}

static int by_samples(const void *left, const void *right)
{
    const struct time_holder *a = left, *b = right;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

static int by_heat(const void *left, const void *right)
{
    const struct sampled_function *a = left, *b = right;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

static void record_hot(struct side_record *record, struct side_sampler *own)
{
    double samples = 0;
    for (size_t i = 0; i < own->split.count; i++)
        samples += (double)own->split.holders[i].samples;
    if (own->function_count)
        qsort(own->functions, own->function_count, sizeof(*own->functions), by_heat);
    for (size_t i = 0; i < own->function_count; i++) {
        const struct sampled_function *function = &own->functions[i];
        const struct time_holder *holder = &own->split.holders[function->holder];
        if ((double)function->samples >= min_hot_share * samples &&
            (holder->provenance == MADE_REBUILT || holder->provenance == MADE_ASSEMBLY))
            *ARRAY_PUSH(record->hot, record->hot_count) =
                (struct hot_function){xstrdup(holder->path), xstrdup(function->symbol->name),
                                      function->symbol->range.start, function->samples};
    }
}

/* Beyond the largest holders, those of one provenance become one. */
static void condense(struct time_split *split)
{
    if (split->count)
        qsort(split->holders, split->count, sizeof(*split->holders), by_samples);
    for (size_t i = split->count; i-- > MAX_HOLDERS;) {
        struct time_holder *small = &split->holders[i], *into = &split->holders[MAX_HOLDERS];
        while (into->provenance != small->provenance)
            into++;
        if (into == small)
            continue;
        into->samples += small->samples;
        into->reusing += small->reusing;
        into->framed += small->framed;
        string_replace(&into->path, xstrdup("[others]"));
        string_replace(&into->input, NULL);
        free(small->path);
        free(small->input);
        *small = split->holders[--split->count];
    }
}

/* Where sampling is refused, this stops the baseline now and then, to see how much of its time is
 * in rebuilt files. That is too rough for the proof, but tells whether a cost could show at all. */
static bool sample_by_stops(struct probes *probes, struct error *err)
{
    const struct trial *trial = probes->trial;
    AUTO(file_samples) files = {0};
    struct job_sampler job = {.fallback = &files, .refused = true};
    for (uint64_t i = 0; i < MAX_STOPPED_PAIRS && files.total < WANTED_STOPS; i++) {
        AUTO(pair_run)
        run = {.spec = {.stream = "stops", .number = i, .stage = "sampled run", .sampler = &job}};
        if (!pair_runner_run(probes->runner, &run, 1, err) || !judge_pair(probes->judge, &run, err))
            return false;
    }
    trial->record->stops = (uint64_t)files.total;
    for (size_t i = 0; i < files.paths.count; i++) {
        bool own;
        AUTO_FREE char *path =
            view_locate(&probes->runner->setup->launches[0].view, files.paths.items[i]);
        free(trial_name_file(trial, 0, path, &own));
        trial->record->stops_in_rebuilt += own ? (uint64_t)files.samples.items[i] : 0;
    }
    return true;
}

static void prepare(struct time_sampling *run, const struct probes *probes, uint64_t frequency)
{
    const struct trial *trial = probes->trial;
    const struct setup *setup = probes->runner->setup;
    *run = (struct time_sampling){.job = {.sampling.frequency = frequency, .one_at_a_time = true},
                                  .sides = xcalloc(trial->side_count, sizeof(*run->sides)),
                                  .count = trial->side_count};
    cpus_parse(&run->job.sampling.cpus, setup->lane_cpus[0].own);
    run->job.refused = !sampling_plan(&run->job.sampling, 1, &run->job.why_refused);
    for (size_t side = 0; side < run->count; side++) {
        struct side_sampler *own = &run->sides[side];
        *own = (struct side_sampler){trial,
                                     side,
                                     {take_sample, own, .spaces.view = &setup->launches[side].view},
                                     .split.frequency = run->job.sampling.frequency};
        run->job.sinks[side] = &own->sink;
    }
}

struct job_sampler *time_sampling_join_trace(struct time_sampling *run, const struct probes *probes)
{
    if (!probes->trial->sides->origin->files.provenance || probes->trial->workload->server)
        return NULL;
    prepare(run, probes, trace_frequency);
    return &run->job;
}

static bool trace_has_enough(const struct time_sampling *run, const struct reply *traced)
{
    for (size_t side = 0; side < run->count; side++) {
        double cpu_s = traced_run_plain_cpu_s(&traced->outcomes[side]);
        double samples = cpu_s * (double)run->job.sampling.frequency;
        if (!(samples >= WANTED_SAMPLES) || (double)run->sides[side].sink.lost > samples / 100)
            return false;
    }
    return run->count && !run->job.refused;
}

/* Stores what the samples of the pair with this @reply show, unless sampling was refused. */
static void record_samples(struct time_sampling *run, struct workload_record *record,
                           const struct reply *reply)
{
    for (size_t side = 0; side < run->count; side++)
        refuse_if_unread(run, &run->sides[side].sink.spaces);
    for (size_t side = 0; side < run->count && !run->job.refused; side++) {
        struct side_sampler *own = &run->sides[side];
        finish_counting(own, &reply->outcomes[side]);
        record_hot(&record->sides[side], own);
        condense(&own->split);
        record_copy(&time_split_type, &record->sides[side].time, &own->split);
    }
}

static bool sample_apart(struct time_sampling *run, struct probes *probes, struct error *err)
{
    size_t choice = 0;
    while (choice + 1 < COUNT_OF(frequencies) &&
           (double)frequencies[choice] * probes->traced.cpu_s[0] < WANTED_SAMPLES)
        choice++;
    time_sampling_release(run);
    prepare(run, probes, frequencies[choice]);
    if (run->job.refused)
        return true;
    AUTO(pair_run)
    pair = {.spec = {.stream = "time", .stage = "sampled run", .sampler = &run->job}};
    if (!pair_runner_run(probes->runner, &pair, 1, err) || !judge_pair(probes->judge, &pair, err))
        return false;
    record_samples(run, probes->trial->record, &pair.reply);
    return true;
}

bool time_sampling_finish(struct time_sampling *run, struct probes *probes,
                          const struct reply *traced, struct error *err)
{
    const struct trial *trial = probes->trial;
    if (!trial->sides->origin->files.provenance)
        return true;
    if (trace_has_enough(run, traced))
        record_samples(run, trial->record, traced);
    else if (!sample_apart(run, probes, err))
        return false;
    if (run->job.refused)
        trial->record->unsampled = NOTE(CODE_SAMPLING_FAILED, "message", run->job.why_refused.text);
    return trial_check_proof(trial, err) && (!run->job.refused || sample_by_stops(probes, err));
}
