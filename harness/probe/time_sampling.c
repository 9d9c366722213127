/* Samples each side briefly, and stores who made the code in which its time goes, and which
 * functions are hot. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/inspect/census.h"
#include "harness/probe/probe.h"

enum { WANTED_SAMPLES = 1000, MAX_HOLDERS = 24, LINE_BYTES = 64, HOTTEST_LINES = 4 };
enum { WANTED_STOPS = 40, MAX_STOPPED_PAIRS = 8 };

static const double min_hot_share = 0.015;

/* Prime, so that they keep no step with the kernel's tick. */
static const uint64_t frequencies[] = {997, 4999, 19997};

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
    struct time_split *split;
    struct sampled_function *functions;
    size_t function_count;
    /* They are counted once it is known in which part of a server's life they fell. */
    struct sample *samples;
    size_t sample_count;
};

struct sampling_run {
    struct job_sampler job;
    struct side_sampler sides[MAX_SIDES];
    size_t count;
};

static void sampling_run_release(struct sampling_run *run)
{
    for (size_t side = 0; side < run->count; side++) {
        spaces_release(&run->sides[side].sink.spaces);
        free(run->sides[side].functions);
        free(run->sides[side].samples);
    }
}

static size_t find_holder(const struct side_sampler *own, const struct site *site)
{
    const struct trial *trial = own->trial;
    struct time_split *split = own->split;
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

static void keep_sample(void *context, struct process *process, const struct perf_record *record)
{
    struct side_sampler *own = context;
    *ARRAY_PUSH(own->samples, own->sample_count) =
        (struct sample){process_locate(process, record->ip), 1e-9 * (double)record->time_ns};
}

static void count_sample(struct side_sampler *own, struct site site)
{
    if (!site.object || !site.symbol->range.end) {
        size_t place = find_holder(own, &site);
        own->split->holders[place].samples++;
        return;
    }
    struct sampled_function *function = function_at(own, &site);
    struct time_holder *holder = &own->split->holders[function->holder];
    function->samples++;
    holder->samples++;
    holder->reusing += function->frame == FRAME_REUSED;
    holder->framed += function->frame == FRAME_PRESENT;
}

static int by_size(const void *left, const void *right)
{
    return numbers_descending(left, right, 1);
}

/* Processes have other addresses, so a line is known by its file. */
static void count_samples(struct side_sampler *own, const struct outcome *outcome)
{
    AUTO(index) places = {0};
    AUTO(numbers) lines = {0};
    for (size_t i = 0; i < own->sample_count; i++) {
        const struct sample *sample = &own->samples[i];
        if (outcome->served_to_s > 0 && (sample->monotonic_s < outcome->served_from_s ||
                                         sample->monotonic_s > outcome->served_to_s))
            continue;
        count_sample(own, sample->site);
        AUTO_FREE char *line = xasprintf("%p %" PRIx64, (void *)sample->site.object,
                                         sample->site.address / LINE_BYTES);
        size_t place = index_get(&places, line);
        if (place == NOT_INDEXED) {
            place = lines.count;
            index_set(&places, line, place);
        }
        *numbers_slot(&lines, place) += sample->site.object != NULL;
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof(*lines.items), by_size);
    for (size_t i = 0; i < HOTTEST_LINES; i++)
        own->split->in_hottest_lines += (uint64_t)numbers_at(&lines, i);
}

/* Code that could not be read would pass for code that the build hid. */
static void refuse_if_unread(struct sampling_run *run, const struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->object_count; i++)
        if (spaces->objects[i]->out_of_files) {
            error_format(&run->job.why_refused,
                         "too many files are open to read %s: raise 'ulimit -n'",
                         spaces->objects[i]->path);
            run->job.refused = true;
        }
}

static bool sample_pair(struct sampling_run *run, struct probes *probes, struct error *err)
{
    AUTO(pair_run)
    pair = {.spec = {.stream = "time", .stage = "sampled run", .sampler = &run->job}};
    if (!pair_runner_run(probes->runner, &pair, 1, err))
        return false;
    for (size_t side = 0; side < run->count; side++) {
        struct time_split *split = run->sides[side].split;
        split->lost = run->sides[side].sink.lost;
        count_samples(&run->sides[side], &pair.reply.outcomes[side]);
        refuse_if_unread(run, &run->sides[side].sink.spaces);
        split->cpu_s = outcome_value(&pair.reply.outcomes[side], METRIC_CPU_TIME) * 1e-9;
    }
    return judge_pair(probes->judge, &pair, err);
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
    for (size_t i = 0; i < own->split->count; i++)
        samples += (double)own->split->holders[i].samples;
    if (own->function_count)
        qsort(own->functions, own->function_count, sizeof(*own->functions), by_heat);
    for (size_t i = 0; i < own->function_count; i++) {
        const struct sampled_function *function = &own->functions[i];
        const struct time_holder *holder = &own->split->holders[function->holder];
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

bool probe_time(struct probes *probes, struct error *err)
{
    const struct trial *trial = probes->trial;
    const struct setup *setup = probes->runner->setup;
    struct workload_record *record = trial->record;
    if (!trial->sides->origin->files.provenance)
        return true;
    AUTO(sampling_run) run = {.job.one_at_a_time = true, .count = trial->side_count};
    for (size_t i = 0;
         i < COUNT_OF(frequencies) &&
         (double)run.job.sampling.frequency * probes->traced.cpu_s[0] < WANTED_SAMPLES;
         i++)
        run.job.sampling.frequency = frequencies[i];
    cpus_parse(&run.job.sampling.cpus, setup->lane_cpus[0].own);
    run.job.refused = !sampling_plan(&run.job.sampling, 1, &run.job.why_refused);
    for (size_t side = 0; side < run.count; side++) {
        struct time_split *split = &record->sides[side].time;
        *split = (struct time_split){.frequency = run.job.sampling.frequency};
        run.sides[side] = (struct side_sampler){
            trial,
            side,
            {keep_sample, &run.sides[side], .spaces.view = &setup->launches[side].view},
            .split = split};
        run.job.sinks[side] = &run.sides[side].sink;
    }
    bool ok = run.job.refused || sample_pair(&run, probes, err);

    for (size_t side = 0; side < run.count; side++) {
        if (!run.job.refused)
            record_hot(&record->sides[side], &run.sides[side]);
        condense(&record->sides[side].time);
        if (run.job.refused || !ok)
            record_release(&time_split_type, &record->sides[side].time);
    }
    if (run.job.refused)
        record->unsampled = NOTE(CODE_SAMPLING_FAILED, "message", run.job.why_refused.text);
    return ok && trial_check_proof(trial, err) &&
           (!run.job.refused || sample_by_stops(probes, err));
}
