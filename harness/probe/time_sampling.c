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
#include "harness/pair/trial.h"
#include "harness/profile/sampler.h"
#include "harness/profile/spaces.h"

enum { WANTED_SAMPLES = 1000, MAX_HOLDERS = 24, LINE_BYTES = 64, HOTTEST_LINES = 4 };

static const double min_hot_share = 0.015;

/* Prime, so that they keep no step with the kernel's tick. */
static const uint64_t frequencies[] = {997, 4999, 19997};

/* Its symbol's tag is its place from 1. */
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
    struct sampler sampler;
    struct spaces spaces;
    struct time_split *split;
    struct sampled_function *functions;
    size_t function_count;
    /* They are counted once it is known in which part of a server's life they fell. */
    struct sample *samples;
    size_t sample_count;
};

struct sampling_run {
    struct sampling sampling;
    size_t ring_bytes;
    cpu_set_t cpus;
    struct side_sampler sides[MAX_SIDES];
    size_t count;
    uint8_t order[MAX_SIDES];
    bool refused;
    struct error why;
};

static void sampling_run_release(struct sampling_run *run)
{
    for (size_t side = 0; side < run->count; side++) {
        sampler_release(&run->sides[side].sampler);
        spaces_release(&run->sides[side].spaces);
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
            : trial->sides->origin->provenance(trial->sides, own->side, file, &site->object->image,
                                               site->address, &input);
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

static void handle(void *context, const struct perf_record *record)
{
    struct side_sampler *own = context;
    if (record->kind != RECORD_SAMPLE) {
        spaces_follow(&own->spaces, record);
        return;
    }
    *ARRAY_PUSH(own->samples, own->sample_count) =
        (struct sample){process_locate(spaces_process(&own->spaces, record->pid), record->ip),
                        1e-9 * (double)record->time_ns};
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

static void finish(struct side_sampler *own)
{
    sampler_drain(&own->sampler, handle, own);
    own->split->lost += sampler_lost(&own->sampler);
    sampler_release(&own->sampler);
}

/* The sides run one after another, so one set of rings serves them all. */
static void attach(void *context, size_t launch, pid_t pid)
{
    struct sampling_run *run = context;
    if (launch)
        finish(&run->sides[run->order[launch - 1]]);
    struct sampler *sampler = &run->sides[run->order[launch]].sampler;
    if (!sampler_open(sampler, &run->sampling, run->ring_bytes, pid, &run->cpus, &run->why)) {
        sampler_release(sampler);
        run->refused = true;
    }
}

static void drain(void *context, int socket)
{
    struct sampling_run *run = context;
    const struct sampler *samplers[MAX_SIDES];
    for (size_t side = 0; side < run->count; side++)
        samplers[side] = &run->sides[side].sampler;
    samplers_wait(samplers, run->count, socket);
    for (size_t side = 0; side < run->count; side++)
        sampler_drain(&run->sides[side].sampler, handle, &run->sides[side]);
}

/* Code that could not be read would pass for code that the build hid. */
static void refuse_if_unread(struct sampling_run *run, const struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->object_count; i++)
        if (spaces->objects[i]->out_of_files) {
            error_format(&run->why, "too many files are open to read %s: raise 'ulimit -n'",
                         spaces->objects[i]->path);
            run->refused = true;
        }
}

static bool sample_pair(struct sampling_run *run, struct trial *trial, struct error *err)
{
    struct job_hooks hooks = {attach, drain, run};
    struct pair_spec spec = {.stream = "time", .hooks = &hooks};
    AUTO(reply) reply = {0};
    if (!trial_run(trial, &spec, &reply, run->order, err))
        return false;

    for (size_t side = 0; side < run->count; side++) {
        struct time_split *split = run->sides[side].split;
        finish(&run->sides[side]);
        count_samples(&run->sides[side], &reply.outcomes[side]);
        refuse_if_unread(run, &run->sides[side].spaces);
        split->cpu_s = outcome_value(&reply.outcomes[side], METRIC_CPU_TIME) * 1e-9;
    }
    trial_accept(trial, &reply, "stage", "sampled run");
    return true;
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

bool trial_sample_time(struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    if (!trial->sides->origin->provenance || !trial_is_live(trial))
        return true;
    AUTO(sampling_run) run = {.count = trial->side_count};
    for (size_t i = 0; i < COUNT_OF(frequencies) &&
                       (double)run.sampling.frequency * trial->traced.cpu_s[0] < WANTED_SAMPLES;
         i++)
        run.sampling.frequency = frequencies[i];
    cpus_parse(&run.cpus, trial->cpus);
    run.refused = !sampler_plan(&run.sampling, &run.ring_bytes, &run.cpus, 1, &run.why);
    for (size_t side = 0; side < run.count; side++) {
        struct time_split *split = &record->sides[side].time;
        *split = (struct time_split){.frequency = run.sampling.frequency};
        run.sides[side] = (struct side_sampler){
            trial, side, .spaces.view = &trial->launches[side].view, .split = split};
    }
    bool ok = run.refused || sample_pair(&run, trial, err);

    for (size_t side = 0; side < run.count; side++) {
        if (!run.refused)
            record_hot(&record->sides[side], &run.sides[side]);
        condense(&record->sides[side].time);
        if (run.refused || !trial_is_live(trial))
            record_release(&time_split_type, &record->sides[side].time);
    }
    if (run.refused)
        record->unsampled = NOTE(CODE_SAMPLING_FAILED, "message", run.why.text);
    if (ok && trial_is_live(trial))
        trial_end_if_invalid(trial);
    return ok && (!run.refused || !trial_is_live(trial) || trial_sample_roughly(trial, err));
}
