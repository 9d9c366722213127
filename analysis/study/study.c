#include "analysis/study/study.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

const char *const schedule_names[] = {"auto", "lockstep", "sequential", NULL};
const char *const layout_mode_names[] = {"auto", "off", NULL};
const char *const flag_set_names[] = {"none", "fedora", "ubuntu", NULL};
const char *const proof_status_names[] = {"unproven", "proven", "invalid", NULL};
const char *const workload_state_names[] = {"pending", "measuring", "done", "failed", NULL};
const char *const provenance_names[] = {"elsewhere", "rebuilt",   "assembly", "exempt", "missed",
                                        "overruled", "generated", "unknown",  NULL};
const char *const stop_reason_names[] = {"none",    "pairs",  "precision", "time", "mean",
                                         "decided", "within", "over",      "moot", NULL};
const char *const goal_names[] = {"workloads", "packages", "decisions", NULL};

/* clang-format off */
const struct record_type plan_type = RECORD_TYPE(plan,
    FIELD(plan, seed, SEED),
    FIELD(plan, suites, STRINGS),
    FIELD(plan, variants, STRINGS),
    FIELD_LIST(plan, sides, side_count, &side_facts_type),
    FIELD(plan, sides_derived, BOOL),
    FIELD_OF(plan, factorial, OPTIONAL, &factorial_type),
    FIELD_OF(plan, change, OPTIONAL, &code_change_type),
    FIELD(plan, imports, STRINGS),
    FIELD(plan, ignored, STRINGS),
    FIELD(plan, targets, STRINGS),
    FIELD(plan, shard, COUNT),
    FIELD(plan, shards, COUNT),
    FIELD(plan, all_targets, STRINGS),
    FIELD(plan, only, STRINGS),
    FIELD(plan, events, STRINGS),
    FIELD(plan, pairs, COUNT),
    FIELD(plan, precision_pct, NUMBER),
    FIELD(plan, time_limit_s, NUMBER),
    FIELD(plan, least_units, COUNT),
    FIELD(plan, total_time_s, NUMBER),
    FIELD(plan, margin_pct, NUMBER),
    FIELD_OF(plan, schedule, ENUM, schedule_names),
    FIELD_OF(plan, layouts, ENUM, layout_mode_names),
    FIELD_OF(plan, flag_set, ENUM, flag_set_names),
    FIELD(plan, root, STRING),
    FIELD(plan, compiler, STRING),
    FIELD(plan, ref, STRING),
    FIELD(plan, nightly, BOOL),
    FIELD(plan, rechecks, STRING),
    FIELD(plan, cpus, STRING),
    FIELD(plan, strict_counters, BOOL),
    FIELD(plan, minds_totals, BOOL),
    FIELD_OF(plan, goal, ENUM, goal_names),
    FIELD_OF(plan, policy, OPTIONAL, &policy_type),
    FIELD(plan, policy_file, STRING),
    FIELD(plan, lanes, COUNT),
    FIELD(plan, auto_lanes, BOOL),
    FIELD(plan, adjusts, BOOL),
    FIELD(plan, by_measure, BOOL),
    FIELD(plan, metric, STRING),
    FIELD(plan, check_output, BOOL),
    FIELD(plan, timeout_s, NUMBER));

static const struct record_type condition_type = RECORD_TYPE(condition,
    FIELD(condition, name, NAME),
    FIELD(condition, value, NAME),
    FIELD(condition, remedy, STRING));

const struct record_type machine_type = RECORD_TYPE(machine,
    FIELD(machine, id, STRING),
    FIELD(machine, arch, STRING),
    FIELD(machine, kernel, STRING),
    FIELD(machine, os, STRING),
    FIELD(machine, cpu_model, STRING),
    FIELD(machine, core_kind, STRING),
    FIELD(machine, cpu_count, COUNT),
    FIELD_LIST(machine, conditions, condition_count, &condition_type));

const struct record_type source_record_type = RECORD_TYPE(source_record,
    FIELD(source_record, kind, STRING),
    FIELD(source_record, location, STRING),
    FIELD(source_record, version, STRING),
    FIELD(source_record, sha256, STRING),
    FIELD(source_record, patched, BOOL),
    FIELD_NOTE(source_record, stale));

const struct record_type root_record_type = RECORD_TYPE(root_record,
    FIELD(root_record, release, NAME),
    FIELD(root_record, packages, STRINGS),
    FIELD(root_record, runs, BOOL),
    FIELD(root_record, run_packages, STRINGS));

const struct record_type build_record_type = RECORD_TYPE(build_record,
    FIELD(build_record, variant, NAME),
    FIELD(build_record, key, NAME),
    FIELD(build_record, compiler, NAME),
    FIELD(build_record, base_flags, STRINGS),
    FIELD(build_record, variant_flags, STRINGS),
    FIELD(build_record, compilations, COUNT),
    FIELD(build_record, profiled_functions, COUNT),
    FIELD(build_record, trained, STRINGS),
    FIELD(build_record, own_frame_flags, STRINGS),
    FIELD(build_record, exempt_files, STRINGS),
    FIELD_OF(build_record, distro_frames, ENUM, frames_names),
    FIELD_OF(build_record, package_frames, ENUM, frames_names));

const struct record_type census_type = RECORD_TYPE(census,
    FIELD(census, arch, STRING),
    FIELD_NOTE(census, unknown),
    FIELD(census, framed, COUNT),
    FIELD(census, frameless, COUNT),
    FIELD(census, reused, COUNT),
    FIELD(census, code_bytes, COUNT),
    FIELD(census, code_sha256, STRING),
    FIELD(census, eh_frame_bytes, COUNT),
    FIELD(census, sframe_bytes, COUNT));

static const struct record_type layout_method_type = RECORD_TYPE(layout_method,
    FIELD(layout_method, learned, BOOL),
    FIELD_NOTE(layout_method, why_not),
    FIELD(layout_method, file_bytes, COUNT),
    FIELD(layout_method, link_s, NUMBER),
    FIELD(layout_method, write_s, NUMBER));

static const struct record_type object_record_type = RECORD_TYPE(object_record,
    FIELD(object_record, path, NAME),
    FIELD(object_record, library, STRING),
    FIELD(object_record, rebuilt, BOOL),
    FIELD(object_record, shadows_rebuilt, BOOL),
    FIELD(object_record, prebuilt_code, BOOL),
    FIELD(object_record, made_outside, BOOL),
    FIELD(object_record, of_other_side, BOOL),
    FIELD(object_record, missed, STRINGS),
    FIELD_OF(object_record, census, RECORD, &census_type),
    FIELD_OF(object_record, layouts, OPTIONAL, &layout_method_type));

static const struct record_type time_holder_type = RECORD_TYPE(time_holder,
    FIELD(time_holder, path, NAME),
    FIELD(time_holder, input, STRING),
    FIELD_OF(time_holder, provenance, ENUM, provenance_names),
    FIELD(time_holder, samples, COUNT),
    FIELD(time_holder, reusing, COUNT),
    FIELD(time_holder, framed, COUNT));

const struct record_type time_split_type = RECORD_TYPE(time_split,
    FIELD(time_split, frequency, COUNT),
    FIELD(time_split, cpu_s, NUMBER),
    FIELD(time_split, lost, COUNT),
    FIELD(time_split, in_hottest_lines, COUNT),
    FIELD_LIST(time_split, holders, count, &time_holder_type));

const struct record_type hot_function_type = RECORD_TYPE(hot_function,
    FIELD(hot_function, path, NAME),
    FIELD(hot_function, name, STRING),
    FIELD(hot_function, address, SEED),
    FIELD(hot_function, samples, COUNT));

const struct record_type side_record_type = RECORD_TYPE(side_record,
    FIELD(side_record, command, NAME),
    FIELD(side_record, output_sha256, STRING),
    FIELD(side_record, sampled, BOOL),
    FIELD(side_record, untrained, BOOL),
    FIELD_LIST(side_record, objects, object_count, &object_record_type),
    FIELD_OF(side_record, time, RECORD, &time_split_type),
    FIELD_LIST(side_record, hot, hot_count, &hot_function_type));

const struct record_type absence_type = RECORD_TYPE(absence,
    FIELD(absence, metric, NAME),
    FIELD_NOTE(absence, reason));

static const struct record_type proof_type = RECORD_TYPE(proof,
    FIELD_OF(proof, status, ENUM, proof_status_names),
    FIELD_NOTE(proof, reason));

static const struct record_type reported_metric_type = RECORD_TYPE(reported_metric,
    FIELD(reported_metric, name, NAME),
    FIELD(reported_metric, unit, NAME),
    FIELD(reported_metric, higher_is_better, BOOL));

static const struct record_type rounding_type = RECORD_TYPE(rounding,
    FIELD(rounding, metric, NAME),
    FIELD(rounding, steps, NUMBERS));

static const struct record_type input_marks_type = RECORD_TYPE(input_marks,
    FIELD(input_marks, marks, STRINGS),
    FIELD(input_marks, from_s, NUMBER),
    FIELD(input_marks, to_s, NUMBER));

const struct record_type workload_record_type = RECORD_TYPE(workload_record,
    FIELD(workload_record, name, NAME),
    FIELD(workload_record, about, STRING),
    FIELD(workload_record, definition_sha256, STRING),
    FIELD_OF(workload_record, input_marks, OPTIONAL, &input_marks_type),
    FIELD_OF(workload_record, inputs, OPTIONAL, &input_list_type),
    FIELD_OF(workload_record, state, ENUM, workload_state_names),
    FIELD_NOTE(workload_record, failure),
    FIELD_NOTE(workload_record, mismatch),
    FIELD_NOTE(workload_record, unsampled),
    FIELD(workload_record, stops, COUNT),
    FIELD(workload_record, stops_in_rebuilt, COUNT),
    FIELD(workload_record, results_compared, BOOL),
    FIELD(workload_record, serving_only, BOOL),
    FIELD_NOTE(workload_record, clock),
    FIELD_NOTE(workload_record, undercounted),
    FIELD_OF(workload_record, stated_proof, OPTIONAL, &proof_type),
    FIELD_LIST(workload_record, sides, side_count, &side_record_type),
    FIELD_OF(workload_record, schedule, ENUM, schedule_names),
    FIELD_NOTE(workload_record, schedule_reason),
    FIELD(workload_record, turn_us, COUNT),
    FIELD(workload_record, primary, STRING),
    FIELD(workload_record, cpus, STRING),
    FIELD(workload_record, lanes, COUNT),
    FIELD_NOTE(workload_record, lanes_reason),
    FIELD_NOTE(workload_record, single_layout),
    FIELD(workload_record, pairs_per_layout, COUNT),
    FIELD(workload_record, unpaired, BOOL),
    FIELD_LIST(workload_record, roundings, rounding_count, &rounding_type),
    FIELD_LIST(workload_record, absent, absent_count, &absence_type),
    FIELD_LIST(workload_record, reported, reported_count, &reported_metric_type),
    FIELD_NOTES(workload_record, warnings),
    FIELD_OF(workload_record, functions, OPTIONAL, &changed_functions_type),
    FIELD(workload_record, first_pairs, COUNT),
    FIELD(workload_record, doublings, COUNT),
    FIELD_OF(workload_record, stopped_by, ENUM, stop_reason_names));

static const struct record_type library_record_type = RECORD_TYPE(library_record,
    FIELD(library_record, name, NAME),
    FIELD_OF(library_record, source, RECORD, &source_record_type),
    FIELD_OF(library_record, root, OPTIONAL, &root_record_type),
    FIELD_LIST(library_record, builds, build_count, &build_record_type));

const struct record_type target_record_type = RECORD_TYPE(target_record,
    FIELD(target_record, name, NAME),
    FIELD_NOTE(target_record, failure),
    FIELD_OF(target_record, source, RECORD, &source_record_type),
    FIELD_OF(target_record, root, OPTIONAL, &root_record_type),
    FIELD(target_record, without_namespaces, BOOL),
    FIELD(target_record, later_root, STRING),
    FIELD(target_record, build_sha256, STRING),
    FIELD_LIST(target_record, builds, build_count, &build_record_type),
    FIELD(target_record, merged, BOOL),
    FIELD_OF(target_record, machine, RECORD, &machine_type),
    FIELD(target_record, seed, SEED),
    FIELD_LIST(target_record, uses, use_count, &library_record_type),
    FIELD_LIST(target_record, workloads, workload_count, &workload_record_type));

const struct record_type study_type = RECORD_TYPE(study,
    FIELD(study, format, COUNT),
    FIELD(study, fpab_version, STRING),
    FIELD(study, started, STRING),
    FIELD_OF(study, plan, RECORD, &plan_type),
    FIELD_OF(study, machine, RECORD, &machine_type));
/* clang-format on */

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

size_t plan_first_of_commit(const struct plan *plan, size_t side)
{
    size_t first = 0;
    while (plan->change && plan->sides[first].commit != plan->sides[side].commit)
        first++;
    return first;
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

struct target_record shards_stand_in(const struct plan *plan, size_t index)
{
    struct note *failure =
        note_with(NOTE(CODE_SHARD_MISSING), "shard", "%zu", index % plan->shards + 1);
    return target_stand_in(plan->all_targets.items[index],
                           note_with(failure, "shards", "%" PRIu64, plan->shards), plan);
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

const struct workload_record *target_find_workload(const struct target_record *target,
                                                   const char *name)
{
    for (size_t w = 0; w < target->workload_count; w++)
        if (text_equal(target->workloads[w].name, name))
            return &target->workloads[w];
    return NULL;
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
        /* A bare hash of the files would be taken for a commit. */
        strbuf_printf(&text, "%.24s%ssha256:%.8s", source->version ? source->version : "",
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
