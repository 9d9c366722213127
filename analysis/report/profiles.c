#include "analysis/report/profiles.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/report/profile_tables.h"
#include "analysis/wording/sentences.h"

enum { TEXT_ROWS = 8, JSON_ROWS = 50 };

void profiles_text(struct strbuf *out, const struct findings *findings, const struct strlist *only,
                   size_t width)
{
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        if (!workload->profile ||
            !study_selects(only, workload->target->name, workload->record->name))
            continue;
        AUTO_FREE char *title = xasprintf("Profile of %s", workload->label);
        if (out->length)
            strbuf_putc(out, '\n');
        paragraph_render(out, "== ", title, width);
        AUTO(sections) tables = profile_tables_of(workload, &findings->study->plan, TEXT_ROWS);
        sections_text(out, &tables, width);
    }
}

static void put(json *object, const char *key, double number)
{
    json_set(object, key, json_number(number));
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
    for (size_t i = 0; i < MIN(count, JSON_ROWS); i++) {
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

static void put_prices(json *object, const struct profile_findings *findings)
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

static void put_profile(json *object, const struct profile_findings *findings,
                        const struct plan *plan)
{
    const struct profile *profile = findings->record;
    json_set(object, "event", json_string(profile->event));
    sentence_put(object, "uncounted", profile->uncounted);
    put(object, "rebuilt_pct", findings->costs[0].rebuilt_pct);
    put(object, "kernel_pct", findings->costs[0].kernel_pct);
    put_prices(object, findings);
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
}

json *profiles_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        if (!workload->profile)
            continue;
        json *item = json_push(list, json_object());
        json_set(item, "target", json_string(workload->target->name));
        json_set(item, "workload", json_string(workload->record->name));
        put_profile(item, workload->profile, &findings->study->plan);
    }
    return list;
}
