#include "analysis/study/study.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

enum origin_kind plan_origin(const struct plan *plan)
{
    return plan->sides[0].origin;
}

char *plan_usual_compiler(const struct plan *plan)
{
    return plan->compiler && text_fits("@(cc|gcc|clang)?(-+([0-9.]))", plan->compiler)
               ? plan->compiler
               : NULL;
}

size_t plan_comparisons(const struct plan *plan)
{
    return MAX(plan->variants.count, 2) - 1 + (plan->factorial ? 2 : 0);
}

struct target_record target_stand_in(const char *name, struct note *failure,
                                     const struct plan *plan)
{
    struct target_record target = {.name = xstrdup(name), .failure = failure};
    *ARRAY_PUSH(target.workloads, target.workload_count) =
        (struct workload_record){.name = xstrdup("all"), .series.sides = plan->variants.count};
    return target;
}

const struct machine *target_machine(const struct study *study, const struct target_record *target)
{
    return target->merged ? &target->machine : &study->machine;
}

bool target_is_stand_in(const struct target_record *target)
{
    return note_is(target->failure, CODE_SHARD_MISSING) ||
           note_is(target->failure, CODE_FILE_DAMAGED);
}

bool target_has_samples(const struct target_record *target)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (target->workloads[i].series.count)
            return true;
    return false;
}

uint64_t target_seed(const struct study *study, const struct target_record *target)
{
    return target->merged ? target->seed : study->plan.seed;
}

static bool is_commit(const struct source_record *source)
{
    return text_equal(source->kind, "git") && source->version;
}

const struct source_record *target_commit(const struct target_record *target)
{
    if (is_commit(&target->source))
        return &target->source;
    const struct source_record *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < target->use_count; i++)
        if (is_commit(&target->uses[i].source) && !count++)
            found = &target->uses[i].source;
    return count == 1 ? found : NULL;
}

char *target_describe_sources(const struct target_record *target)
{
    struct strbuf text = {0};
    for (size_t i = 0; i <= target->use_count; i++) {
        const struct source_record *source = i ? &target->uses[i - 1].source : &target->source;
        strbuf_printf(&text, "%s%s%s", i ? ", " : "", i ? target->uses[i - 1].name : "",
                      i ? " " : "");
        strbuf_printf(&text, "%.24s%s%.8s", source->version ? source->version : "",
                      source->version ? " " : "", text_or_unknown(source->sha256));
    }
    return strbuf_take(&text);
}

const struct note *target_stale_source(const struct target_record *target)
{
    const struct note *stale = target->source.stale;
    for (size_t i = 0; i < target->use_count && !stale; i++)
        stale = target->uses[i].source.stale;
    return stale;
}

const char *metric_kind(const char *metric)
{
    return text_ends_with(metric, "_time") ? "time" : metric;
}

bool workload_has_traces(const struct workload_record *workload, const struct target_record *target,
                         const struct plan *plan)
{
    bool traced =
        workload->side_count == plan->variants.count && target->build_count == workload->side_count;
    for (size_t i = 0; i < workload->side_count; i++)
        traced &= workload->sides[i].output_sha256 != NULL;
    return traced;
}

size_t workload_lost_pairs(const struct workload_record *workload)
{
    const struct series *series = &workload->series;
    size_t lost = 0, had = series_count(series, !workload->single_layout);
    uint64_t ended_with =
        workload->state == WORKLOAD_DONE ? workload->first_pairs << workload->doublings : 0;
    for (size_t i = 0; i < series->count; i++)
        lost += series->pairs[i].lost;
    return lost + (ended_with > had ? ended_with - had : 0);
}

/* The clock also ticks in the kernel, where an ordinary user gets no sample. */
double time_share_pct(const struct time_split *split, uint64_t samples)
{
    double ticks = split->cpu_s * (double)split->frequency - (double)split->lost;
    uint64_t all = 0;
    for (size_t i = 0; i < split->count; i++)
        all += split->holders[i].samples;
    return 100 * (double)samples / fmax(fmax(ticks, (double)all), 1);
}

uint64_t census_functions(const struct census *census)
{
    return census->framed + census->frameless + census->reused;
}

struct census side_record_total(const struct side_record *side, const char *library)
{
    struct census total = {0};
    for (size_t i = 0; i < side->object_count; i++) {
        if (!text_equal(side->objects[i].library, library))
            continue;
        const struct census *census = &side->objects[i].census;
        total.framed += census->framed;
        total.frameless += census->frameless;
        total.reused += census->reused;
        total.code_bytes += census->code_bytes;
        total.sframe_bytes += census->sframe_bytes;
    }
    return total;
}

const struct reported_metric *workload_reported(const struct workload_record *workload,
                                                const char *metric)
{
    for (size_t i = 0; i < workload->reported_count; i++)
        if (text_equal(workload->reported[i].name, metric))
            return &workload->reported[i];
    return NULL;
}

void workload_record_absent(struct workload_record *workload, const char *metric,
                            const struct note *reason)
{
    for (size_t i = 0; i < workload->absent_count; i++)
        if (text_equal(workload->absent[i].metric, metric))
            return;
    *ARRAY_PUSH(workload->absent, workload->absent_count) =
        (struct absence){xstrdup(metric), note_copy(reason)};
}

void proof_release(struct proof *proof)
{
    record_release(&proof_type, proof);
}

void plan_release(struct plan *plan)
{
    record_release(&plan_type, plan);
}

void machine_release(struct machine *machine)
{
    record_release(&machine_type, machine);
}

void census_release(struct census *census)
{
    record_release(&census_type, census);
}

void source_record_release(struct source_record *source)
{
    record_release(&source_record_type, source);
}

void side_record_release(struct side_record *side)
{
    record_release(&side_record_type, side);
}

void workload_record_release(struct workload_record *workload)
{
    series_release(&workload->series);
    if (workload->profile)
        profile_release(workload->profile);
    free(workload->profile);
    record_release(&workload_record_type, workload);
}

void study_release(struct study *study)
{
    for (size_t t = 0; t < study->target_count; t++) {
        struct target_record *target = &study->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            workload_record_release(&target->workloads[w]);
        strlist_release(&target->damaged_files);
        record_release(&target_record_type, target);
    }
    free(study->targets);
    record_release(&study_type, study);
}
