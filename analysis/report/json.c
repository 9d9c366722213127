/* The report as JSON, which holds everything. docs/study-format.md describes it. */
#include <sys/param.h>

#include "analysis/pooled/pooled_output.h"
#include "analysis/report/report.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"
#include "analysis/wording/worded_json.h"

enum { MAX_CULPRITS = 50 };

static void put(json *object, const char *key, double number)
{
    json_set(object, key, json_number(number));
}

static json *put_figure(json *object, const struct figure *figure)
{
    put(object, "n", (double)figure->pairs);
    interval_put(object, figure->interval);
    json_set(object, "verdict", json_string(verdict_names[figure->verdict]));
    put(object, "more_pairs", figure->more_pairs);
    return object;
}

static void put_labels(json *object, const struct findings *findings, size_t side)
{
    json_set(object, "baseline", json_string(findings_label(findings, 0)));
    json_set(object, "variant", json_string(findings_label(findings, side)));
}

static json *host_json(const struct host_state *host)
{
    if (!host->varied)
        return json_string(NULL);
    json *object = json_object();
    json_set(object, "depends", json_bool(host->depends));
    put(object, "slowdown_pct", host->slowdown_pct);
    json_set(object, "quiet", put_figure(json_object(), &host->quiet));
    json_set(object, "busy", put_figure(json_object(), &host->busy));
    return object;
}

static json *comparison_json(const struct findings *findings,
                             const struct workload_findings *workload, size_t side, size_t metric)
{
    const struct workload_record *record = workload->record;
    const struct side_findings *own = &workload->sides[side];
    const struct comparison *comparison = &own->metrics[metric];
    json *object = json_object();
    json_set(object, "target", json_string(workload->target->name));
    json_set(object, "workload", json_string(record->name));
    put_labels(object, findings, side);
    json_set(object, "metric", json_string(comparison->metric));
    json_set(object, "primary", json_bool(!metric));
    put_figure(object, &comparison->figure);
    json_set(object, "arch", json_string(workload->arch));
    scope_put(object, &comparison->scope);
    if (workload->replicates)
        json_set(object, "lead", json_string(workload->replicates->representative.sitting->name));
    sentence_put(object, "reason", comparison->reason);
    put(object, "baseline_median", comparison->baseline_median);
    put(object, "variant_median", comparison->variant_median);
    json_set(object, "proof", json_string(proof_status_names[workload->proof.status]));
    put(object, "rebuilt_pct", workload->rebuilt_pct);
    json_set(object, "schedule", json_string(schedule_names[record->schedule]));
    put(object, "lanes", record->lanes ? (double)record->lanes : 1);
    json_set(object, "paired", json_bool(!record->unpaired));
    json_set(object, "single_layout", json_bool(record->single_layout != NULL));
    put(object, "luck_sd_pct", 100 * comparison->figure.estimate.systematic_sd);
    put(object, "layouts", record->single_layout ? 1 : (double)comparison->figure.units);
    if (!metric) {
        put(object, "total_pct", own->total_pct);
        json_set(object, "default_link", put_figure(json_object(), &own->default_link));
        json_set(object, "unadjusted", put_figure(json_object(), &own->unadjusted));
        json_set(object, "host", host_json(&own->host));
        put(object, "layout_sd_pct", 100 * own->spread.layout_sd);
        put(object, "run_sd_pct", 100 * own->spread.run_sd);
    }
    return object;
}

static void push_mean(struct json_stream *list, const struct mean *mean, const char *target,
                      const char *arch, const struct findings *findings, size_t side)
{
    if (!mean->parts)
        return;
    json *object = json_object();
    json_set(object, "target", json_string(target));
    put_labels(object, findings, side);
    put_figure(object, &mean->figure);
    json_set(object, "arch", json_string(arch));
    scope_put(object, &mean->scope);
    if (!target)
        json_set(object, "as_sample", interval_bounds_json(&mean->as_sample));
    put(object, "parts", (double)mean->parts);
    put(object, "left_out", (double)mean->left_out);
    json_set(object, "proof",
             json_string(proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]));
    json_set(object, "single_layout", json_bool(mean->single_layout));
    json_stream_push(list, object);
}

static void put_means(struct json_stream *list, const struct findings *findings)
{
    json_stream_list(list, "geometric_means");
    for (size_t side = 1; side < findings->side_count; side++) {
        for (size_t t = 0; t < findings->target_count; t++)
            push_mean(list, &findings->targets[t].means[side], findings->targets[t].record->name,
                      findings->targets[t].arch, findings, side);
        for (size_t i = 0; i < findings->overall_count; i++)
            push_mean(list, &findings->overalls[i].means[side], NULL, findings->overalls[i].arch,
                      findings, side);
    }
}

static void push_effects(struct json_stream *list, const struct effects *effects,
                         const char *target, const char *workload)
{
    static const char *const keys[EFFECTS] = {"cost", "cost_with_addition", "difference",
                                              "against_baseline"};
    if (!effects->known)
        return;
    json *object = json_object();
    json_set(object, "target", json_string(target));
    json_set(object, "workload", json_string(workload));
    for (size_t i = 0; i < EFFECTS; i++)
        json_set(object, keys[i], put_figure(json_object(), &effects->figures[i]));
    json_stream_push(list, object);
}

static void put_factorial(struct json_stream *list, const struct findings *findings)
{
    json_stream_list(list, "two_by_two");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            push_effects(list, &target->workloads[w].effects, target->record->name,
                         target->workloads[w].record->name);
        push_effects(list, &target->effects, target->record->name, NULL);
    }
}

static void push_notes(struct json_stream *list, const struct notes *notes, const char *target,
                       const char *workload)
{
    for (const struct note *note = notes->items; note && note < notes->items + notes->count;
         note++) {
        AUTO_FREE char *sentence = sentence_of(note);
        json *item = json_object();
        json_set(item, "target", json_string(target));
        json_set(item, "workload", json_string(workload));
        json_set(item, "code", json_string(note->code));
        json_set(item, "cause_code", json_string(note_code(note->cause)));
        json_set(item, "text", json_string(sentence));
        json_stream_push(list, item);
    }
}

static void put_notes(struct json_stream *list, const struct findings *findings)
{
    json_stream_list(list, "notes");
    push_notes(list, &findings->advice, NULL, NULL);
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        push_notes(list, &workload->notes, workload->target->name, workload->record->name);
    }
    for (size_t t = 0; t < findings->target_count; t++)
        push_notes(list, &findings->targets[t].notes, findings->targets[t].record->name, NULL);
    push_notes(list, &findings->notes, NULL, NULL);
}

static json *threats_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t i = 0; i < findings->threats.count; i++) {
        AUTO_FREE char *sentence = sentence_of_threat(&findings->threats.items[i]);
        json *item = json_push(list, json_object());
        json_set(item, "code", json_string(findings->threats.items[i].code));
        json_set(item, "text", json_string(sentence));
    }
    return list;
}

static void put_interval(json *object, const char *key, const struct interval *interval)
{
    json *inner = json_set(object, key, json_object());
    put(inner, "pct", interval->change_pct);
    put(inner, "low_pct", interval->low_pct);
    put(inner, "high_pct", interval->high_pct);
}

static void put_culprits(json *side, const char *key, const struct culprit *culprits, size_t count)
{
    json *list = json_set(side, key, json_array());
    for (size_t i = 0; i < MIN(count, MAX_CULPRITS); i++) {
        json *item = json_push(list, json_object());
        json_set(item, "object", json_string(culprits[i].object));
        if (culprits[i].name) {
            json_set(item, "function", json_string(culprits[i].name));
            json_set(item, "frame", json_string(frame_class_names[culprits[i].frame]));
        }
        put(item, "breaks_pct", culprits[i].breaks_pct);
        put(item, "skips_pct", culprits[i].skips_pct);
    }
}

static void put_benefit(json *object, const struct benefit *benefit)
{
    put(object, "stacks", benefit->stacks);
    for (size_t i = 0; i < STACK_CLASSES; i++)
        put_interval(object, stack_class_names[i], &benefit->classes[i]);
    put_interval(object, "whole", &benefit->whole);
    for (size_t i = 0; i < UNWINDER_KINDS; i++) {
        AUTO_FREE char *key = xasprintf("main_by_%s_pct", unwinder_names[i].key);
        put(object, key, benefit->with_main_pct[i]);
    }
    put_culprits(object, "culprit_objects", benefit->objects, benefit->object_count);
    put_culprits(object, "culprit_functions", benefit->functions, benefit->function_count);
}

static void put_unwinders(json *object, const struct unwinder_figures *by)
{
    json *list = json_set(object, "unwinders", json_array());
    for (size_t i = 0; i < UNWINDER_KINDS; i++) {
        json *item = json_push(list, json_object());
        json_set(item, "name", json_string(unwinder_names[i].name));
        put(item, "whole_pct", by[i].whole.change_pct);
        put_interval(item, "whole", &by[i].whole);
        put_interval(item, "exact", &by[i].exact);
        put(item, "unwind_us", by[i].unwind_us);
        put(item, "disk_bytes", by[i].disk_bytes);
        put(item, "mapped_bytes", by[i].mapped_bytes);
        put(item, "heap_bytes", by[i].heap_bytes);
    }
}

static void put_stops(json *object, const struct benefit *benefit)
{
    json *list = json_set(object, "sframe_stops", json_array());
    for (size_t i = 0; i < benefit->stop_count; i++) {
        json *item = json_push(list, json_object());
        json_set(item, "object", json_string(benefit->stops[i].object));
        put(item, "breaks_pct", benefit->stops[i].breaks_pct);
    }
}

static json *function_cost_json(const struct function_cost *entry)
{
    json *item = json_object();
    json_set(item, "object", json_string(entry->function->object));
    json_set(item, "function", json_string(entry->function->name));
    json_set(item, "pays", json_bool(entry->pays));
    json_set(item, "cause", json_string(cause_names[entry->cause]));
    put(item, "share_pct", entry->share_pct);
    put_interval(item, "share_change", &entry->share_change);
    put_interval(item, "time_change", &entry->time_change);
    put(item, "baseline_bytes", entry->before->bytes ? (double)entry->before->bytes : NAN);
    put(item, "variant_bytes", entry->after->bytes ? (double)entry->after->bytes : NAN);
    json_set(item, "baseline_frame", json_string(frame_class_names[entry->before->frame]));
    json_set(item, "variant_frame", json_string(frame_class_names[entry->after->frame]));
    put(item, "extra_instructions", entry->extra_instructions);
    put(item, "calls", isnan(entry->extra_instructions) ? NAN : (double)entry->after->calls);
    return item;
}

static void put_sampling_costs(json *object, const struct profile_findings *findings)
{
    const struct profile *profile = findings->record;
    json *list = json_set(object, "sampling", json_array());
    for (size_t i = 0; i < profile->cost_count; i++) {
        struct price price = findings->prices[i];
        json *item = json_push(list, json_object());
        put(item, "stack_bytes", (double)profile->costs[i].stack_bytes);
        put(item, "bytes_per_sample", price.bytes);
        put(item, "unwind_us", price.unwind_us);
        put(item, "lost_pct", price.lost_pct);
        put(item, "truncated_pct", price.truncated_pct);
        put_interval(item, "slowdown", &price.slowdown);
    }
    put(object, "needed_stack_bytes", findings->needed_bytes);
}

static json *profile_json(const struct workload_findings *workload, const struct plan *plan)
{
    json *object = json_object();
    const struct profile_findings *findings = workload->profile;
    const struct profile *profile = findings->record;
    json_set(object, "target", json_string(workload->target->name));
    json_set(object, "workload", json_string(workload->record->name));
    json_set(object, "event", json_string(profile->event));
    sentence_put(object, "uncounted", profile->uncounted);
    put(object, "rebuilt_pct", findings->costs[0].rebuilt_pct);
    put(object, "kernel_pct", findings->costs[0].kernel_pct);
    put_sampling_costs(object, findings);
    json *refusals = json_set(object, "sframe_refusals", json_array());
    for (size_t i = 0; i < profile->refusals.count; i++) {
        json *item = json_push(refusals, json_object());
        json_set(item, "object", json_string(note_detail(&profile->refusals.items[i], "path")));
        sentence_put(item, "reason", &profile->refusals.items[i]);
    }
    json *sides = json_set(object, "variants", json_array());
    for (size_t side = 0; side < profile->side_count; side++) {
        json *item = json_push(sides, json_object());
        json_set(item, "variant", json_string(plan->variants.items[side]));
        put(item, "instructions",
            profile->uncounted ? NAN : (double)profile->sides[side].instructions);
        /* Older profiles did not count them. */
        uint64_t calls = profile->sides[side].rebuilt_calls;
        put(item, "rebuilt_calls", calls ? (double)calls : NAN);
        put_benefit(item, &findings->benefits[side]);
        put_unwinders(item, findings->unwinders[side]);
        put_stops(item, &findings->benefits[side]);
        const struct cost *cost = &findings->costs[side];
        json *functions = json_set(item, "functions", json_array());
        for (size_t i = 0; side && i < cost->count; i++)
            json_push(functions, function_cost_json(&cost->functions[i]));
    }
    return object;
}

void report_json(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    const struct study *study = findings->study;
    struct json_stream root = {.out = out, .drain = options->drain};
    json *head = record_to_json(&study_type, study);
    json_set(head, "phases", phases_json(&findings->phases));
    put(head, "margin_pct", findings->margin_pct);
    sentence_put(head, "warning", findings->warning);
    json_stream_merge(&root, head);
    json_stream_list(&root, "comparisons");
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++)
            for (size_t i = 0; i < findings->workloads[w].sides[side].metric_count; i++)
                json_stream_push(&root,
                                 comparison_json(findings, &findings->workloads[w], side, i));
    put_means(&root, findings);
    put_factorial(&root, findings);
    put_notes(&root, findings);
    json_stream_set(&root, "threats", threats_json(findings));
    json_stream_list(&root, "profiles");
    for (size_t w = 0; w < findings->workload_count; w++)
        if (findings->workloads[w].profile)
            json_stream_push(&root, profile_json(&findings->workloads[w], &study->plan));
    json_stream_list(&root, "targets");
    for (size_t i = 0; i < findings->target_count; i++)
        json_stream_push(&root, target_worded_json(&study->plan, findings->targets[i].record));
    studies_put(&root, findings);
    json_stream_end(&root);
}
