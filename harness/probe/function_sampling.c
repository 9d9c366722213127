/* For `fpab check`: samples a pair, and adds each function's samples to the workload's record. */

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/inspect/function_table.h"
#include "harness/probe/probe.h"

/* Prime, so that it keeps no step with the kernel's tick. */
enum { FREQUENCY_HZ = 9973 };
/* A function with a smaller share of a run is recorded only if it is listed already. */
static const double least_share = 0.002;

/* The samples of one side's run, by function. */
struct side_counts {
    struct sample_sink sink;
    struct strlist names; /* a symbol's tag is the place of its name, counted from 1 */
    struct index places;
    struct numbers samples;
};

struct sampled_pair {
    struct job_sampler job;
    struct side_counts sides[CHANGE_SIDES];
};

static void sampled_pair_release(struct sampled_pair *pair)
{
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        spaces_release(&pair->sides[side].sink.spaces);
        strlist_release(&pair->sides[side].names);
        index_release(&pair->sides[side].places);
        numbers_release(&pair->sides[side].samples);
    }
}

static size_t place_of(struct side_counts *counts, const char *name)
{
    size_t place = index_get_or_set(&counts->places, name, counts->names.count);
    if (place == counts->names.count)
        strlist_add(&counts->names, name);
    return place;
}

static void count_sample(void *context, struct process *process, const struct perf_record *record)
{
    struct side_counts *counts = context;
    struct site site = process_locate(process, record->ip);
    struct object *object = site.object;
    /* At an object's first sample, none of its symbols has a tag to lose. */
    if (object && object->image.elf && !object->tag++) {
        symbols_release(&object->symbols);
        symbols_init_with_labels(&object->symbols, &object->image, &object->unwind);
        site = process_locate(process, record->ip);
    }
    if (site.object && !site.symbol->tag) {
        AUTO_FREE char *name = site.symbol->name
                                   ? function_table_name(site.symbol->name)
                                   : xasprintf("[code in %s]", path_base(site.object->path));
        site.symbol->tag = 1 + place_of(counts, name);
    }
    ++*numbers_slot(&counts->samples,
                    site.object ? site.symbol->tag - 1 : place_of(counts, "[unknown code]"));
}

/* An ordinary user gets no samples in the kernel, so those are what the CPU time lacks. */
static void add_kernel(struct side_counts *counts, const struct outcome *outcome,
                       const struct sampling *sampling)
{
    double ticks = outcome->life_cpu_s * (double)sampling->frequency - (double)counts->sink.lost;
    double missing = round(ticks - numbers_sum(&counts->samples));
    *numbers_slot(&counts->samples, place_of(counts, "[kernel]")) += fmax(missing, 0);
}

static void record_pair(struct changed_functions *functions, const struct sampled_pair *pair)
{
    size_t number = functions->samples.count / CHANGE_SIDES;
    AUTO(index) listed = {0};
    for (size_t i = 0; i < functions->count; i++)
        index_set(&listed, functions->items[i].name, i);
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        const struct side_counts *counts = &pair->sides[side];
        numbers_add(&functions->samples, numbers_sum(&counts->samples));
        for (size_t i = 0; i < counts->names.count; i++)
            if (counts->samples.items[i] > least_share * numbers_sum(&counts->samples) &&
                index_get_or_set(&listed, counts->names.items[i], functions->count) ==
                    functions->count)
                changed_functions_add(functions, counts->names.items[i]);
    }
    for (size_t side = 0; side < CHANGE_SIDES; side++)
        for (size_t i = 0; i < pair->sides[side].names.count; i++) {
            size_t place = index_get(&listed, pair->sides[side].names.items[i]);
            if (place != NOT_INDEXED)
                *numbers_slot(&functions->items[place].sides[side].samples, number) =
                    pair->sides[side].samples.items[i];
        }
}

bool probe_functions(struct probes *probes, uint32_t layout, struct error *err)
{
    const struct trial *trial = probes->trial;
    const struct setup *setup = probes->runner->setup;
    struct changed_functions *functions = trial->record->functions;
    AUTO(sampled_pair) pair = {.job = {.sampling.frequency = FREQUENCY_HZ, .one_at_a_time = true}};
    struct job_sampler *job = &pair.job;
    cpus_parse(&job->sampling.cpus, setup->lane_cpus[0].own);
    job->refused = !sampling_plan(&job->sampling, 1, &job->why_refused);
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        pair.sides[side].sink = (struct sample_sink){count_sample, &pair.sides[side],
                                                     .spaces.view = &setup->launches[side].view};
        job->sinks[side] = &pair.sides[side].sink;
    }
    AUTO(pair_run)
    run = {.spec = {.stream = "functions",
                    .number = functions->samples.count / CHANGE_SIDES,
                    .stage = "sampled run",
                    .sampler = job},
           .pair.layout = layout};
    if (!job->refused &&
        !(pair_runner_run(probes->runner, &run, 1, err) && judge_pair(probes->judge, &run, err)))
        return false;
    if (job->refused) {
        note_replace(&functions->unsampled,
                     NOTE(CODE_SAMPLING_FAILED, "message", job->why_refused.text));
        return true;
    }
    for (size_t side = 0; side < CHANGE_SIDES; side++)
        add_kernel(&pair.sides[side], &run.reply.outcomes[side], &job->sampling);
    record_pair(functions, &pair);
    return true;
}
