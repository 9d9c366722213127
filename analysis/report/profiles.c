#include "analysis/report/profiles.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { NAME_WIDTH = 34, NAMED_STOPS = 3, TEXT_ROWS = 8 };

static const char *const cause_words[] = {"cannot tell", "prologue", "lost a register",
                                          "no extra work"};
static const char *const frame_words[] = {"-", "frame", "none", "reused"};

static void add_stacks(struct sections *sections, const struct profile_findings *findings,
                       const struct plan *plan)
{
    const struct profile *profile = findings->record;
    sections_caption(sections,
                     "Stacks walked by frame pointers and judged by DWARF, in "
                     "percent with 95%% intervals (%s):",
                     profile->event);
    struct table *table = sections_table(sections, "lrrrrrr");
    TABLE_ADD(table, "variant", "exact", "skip a caller", "broken", "depth cap", "not judged",
              "samples");
    for (size_t side = 0; side < profile->side_count; side++) {
        const struct benefit *benefit = &findings->benefits[side];
        TABLE_ADD(table, plan->variants.items[side]);
        for (size_t i = 0; i < STACK_CLASSES; i++)
            TABLE_ADD(table, format_share(benefit->classes[i]).text);
        table_add(table, "%.0f", benefit->stacks);
    }
}

static void add_culprit(struct table *table, const struct culprit *culprit)
{
    static const char *const reasons[] = {"", "caught entering or leaving", "has no frame",
                                          "reuses the register"};
    table_add_short(table, path_base(culprit->object), NAME_WIDTH);
    table_add_short(table, culprit->name ? culprit->name : "(all of it)", NAME_WIDTH);
    table_add(table, "%.1f", culprit->breaks_pct);
    table_add(table, "%.1f", culprit->skips_pct);
    TABLE_ADD(table, reasons[culprit->frame]);
}

static void add_culprits(struct sections *sections, const struct benefit *benefit,
                         const char *variant, size_t rows)
{
    if (!benefit->function_count)
        return;
    sections_caption(sections, "What spoils stacks under '%s', in percent of all:", variant);
    struct table *table = sections_table(sections, "llrrl");
    TABLE_ADD(table, "object", "function", "breaks", "skips", "why");
    for (size_t o = 0; o < MIN(benefit->object_count, rows / 2); o++) {
        add_culprit(table, &benefit->objects[o]);
        for (size_t i = 0, shown = 0; i < benefit->function_count && shown < rows / 2; i++) {
            const struct culprit *culprit = &benefit->functions[i];
            if (text_equal(culprit->object, benefit->objects[o].object) &&
                culprit->breaks_pct + culprit->skips_pct >= 0.2) {
                add_culprit(table, culprit);
                shown++;
            }
        }
    }
}

static void add_unwinder_rows(struct table *table, const struct workload_findings *workload,
                              const struct plan *plan, size_t side)
{
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        const struct unwinder_figures *figures = &workload->profile->unwinders[side][kind];
        TABLE_ADD(table, kind ? "" : plan->variants.items[side]);
        if (!kind && side)
            TABLE_ADD(table,
                      format_plus_minus(findings_primary(workload, side)->figure.interval).text);
        else
            TABLE_ADD(table, kind ? "" : "baseline");
        TABLE_ADD(table, unwinder_names[kind].title, format_share(figures->whole).text,
                  format_share(figures->exact).text);
        table_add_number(table, "%.1f", figures->unwind_us);
        table_add_number(table, "%.0f", figures->disk_bytes / 1024);
        table_add_number(table, "%.0f", figures->mapped_bytes / 1024);
        table_add_number(table, "%.0f", figures->heap_bytes / 1024);
    }
}

static void describe_stops(struct strbuf *out, const struct benefit *benefit, const char *variant)
{
    AUTO(strlist) places = {0};
    for (size_t i = 0; i < benefit->stop_count; i++)
        strlist_take(&places, xasprintf("%s (%.1f%%)", path_base(benefit->stops[i].object),
                                        benefit->stops[i].breaks_pct));
    AUTO_FREE char *list = strlist_join_some(&places, NAMED_STOPS);
    if (places.count)
        strbuf_printf(out, "Under '%s', SFrame's walk ends early in %s. ", variant, list);
}

static void add_sframe_notes(struct sections *sections, const struct profile_findings *findings,
                             const struct plan *plan)
{
    const struct profile *profile = findings->record;
    AUTO(strbuf) text = {0};
    bool any = false;
    for (size_t side = 0; side < profile->side_count; side++)
        if (profile->sides[side].by[UNWINDER_SFRAME].table_bytes) {
            any = true;
            describe_stops(&text, &findings->benefits[side], plan->variants.items[side]);
        }
    sections_say(
        sections, "%s%s", strbuf_text(&text),
        any ? "SFrame is walked in user space, on a copy of the stack. A kernel that walked it "
              "would copy no stack, but would unwind in the workload's own time."
            : "No file has SFrame. To compare it, run the study with --variants "
              "omit,fp,omit+sframe.");
    for (size_t i = 0; i < profile->refusals.count; i++) {
        const char *path = note_detail(&profile->refusals.items[i], "path");
        AUTO_FREE char *why = sentence_of(&profile->refusals.items[i]);
        sections_say(sections, "Warning: %s was not walked by SFrame, as %s.",
                     path ? path : "a file", why);
    }
}

/* Adds nothing for a profile of a release that had no SFrame. */
static void add_unwinders(struct sections *sections, const struct workload_findings *workload,
                          const struct plan *plan)
{
    const struct profile *profile = workload->profile->record;
    bool walked = false;
    for (size_t side = 0; side < profile->side_count; side++)
        walked |= profile->sides[side].by[UNWINDER_SFRAME].walks > 0;
    if (!walked)
        return;
    sections_caption(sections,
                     "The three unwinders on the same samples. Stacks are in percent, and "
                     "sizes in KiB: on disk in the rebuilt files, mapped by a run, and on "
                     "the unwinder's heap. For frame pointers, that is the added code.");
    struct table *table = sections_table(sections, "lrlrrrrrr");
    TABLE_ADD(table, "variant", "run time, %", "unwinder", "whole", "exact", "us a walk", "disk",
              "mapped", "heap");
    for (size_t side = 0; side < profile->side_count; side++)
        add_unwinder_rows(table, workload, plan, side);
    add_sframe_notes(sections, workload->profile, plan);
}

static void add_sampling_costs(struct sections *sections, const struct profile_findings *findings)
{
    const struct profile *profile = findings->record;
    sections_caption(sections, "What sampling costs at %" PRIu64 " Hz.", profile->frequency);
    struct strbuf *caption = &sections_last(sections)->text;
    if (isinf(findings->needed_bytes))
        strbuf_printf(caption,
                      " DWARF needs more than %" PRIu64 " bytes of stack for 99%% of the samples.",
                      profile->costs[profile->cost_count - 1].stack_bytes);
    else if (!isnan(findings->needed_bytes))
        strbuf_printf(caption, " DWARF needs --stack-sample-size %.0f for 99%% of the samples.",
                      findings->needed_bytes);
    struct table *table = sections_table(sections, "lrrrrr");
    TABLE_ADD(table, "unwinding by", "bytes a sample", "us to unwind", "slowdown, %", "lost, %",
              "truncated, %");
    for (size_t i = 0; i < profile->cost_count; i++) {
        struct price price = findings->prices[i];
        if (profile->costs[i].stack_bytes)
            table_add(table, "DWARF, %" PRIu64 " bytes", profile->costs[i].stack_bytes);
        else
            table_add(table, "frame pointers");
        table_add_number(table, "%.0f", price.bytes);
        table_add_number(table, "%.1f", price.unwind_us);
        TABLE_ADD(table, format_plus_minus(price.slowdown).text);
        table_add_number(table, "%.1f", price.lost_pct);
        table_add_number(table, "%.1f", price.truncated_pct);
    }
}

static void add_code(struct table *table, const struct function_cost *entry)
{
    if (entry->before->bytes && entry->after->bytes)
        table_add(table, "%+.0f", (double)entry->after->bytes - (double)entry->before->bytes);
    else
        table_add(table, "-");
    table_add(table, "%s>%s", frame_words[entry->before->frame], frame_words[entry->after->frame]);
    TABLE_ADD(table, cause_words[entry->cause]);
}

static void add_function_costs(struct sections *sections, const struct cost *cost,
                               const char *variant, size_t pairs, size_t rows)
{
    size_t paying = 0;
    for (size_t i = 0; i < cost->count; i++)
        paying += cost->functions[i].pays;
    if (!paying) {
        sections_say(sections,
                     "In %zu rounds, no function's time under '%s' rose beyond the noise.", pairs,
                     variant);
        return;
    }
    sections_caption(sections,
                     "Functions that pay under '%s', in points of the baseline's samples over "
                     "%zu rounds. The intervals hold for all functions together:",
                     variant, pairs);
    struct table *table = sections_table(sections, "lrrrrll");
    TABLE_ADD(table, "function", "share", "change of share", "change of time", "bytes", "frame",
              "why");
    for (size_t i = 0, shown = 0; i < cost->count && shown < rows; i++) {
        const struct function_cost *entry = &cost->functions[i];
        if (!entry->pays)
            continue;
        shown++;
        table_add_short(table, entry->function->name, NAME_WIDTH);
        table_add(table, "%.1f", entry->share_pct);
        TABLE_ADD(table, format_plus_minus(entry->share_change).text,
                  format_plus_minus(entry->time_change).text);
        add_code(table, entry);
    }
}

static void add_counts(struct sections *sections, const struct profile *profile,
                       const struct cost *cost, const char *variant, size_t side, size_t rows)
{
    AUTO(cost) counted = cost_by_instructions(cost);
    sections_caption(sections,
                     "Instruction counts from Valgrind, which are not times: %" PRIu64
                     " in the baseline, %" PRIu64 " under '%s' (%+.2f%%).",
                     profile->sides[0].instructions, profile->sides[side].instructions, variant,
                     cost->instructions_pct);
    struct table *table = sections_table(sections, "lrrrrll");
    TABLE_ADD(table, "function", "more instructions", "calls", "for each", "bytes", "frame", "why");
    for (size_t i = 0; i < MIN(counted.count, rows); i++) {
        const struct function_cost *entry = &counted.functions[i];
        table_add_short(table, entry->function->name, NAME_WIDTH);
        table_add(table, "%+.0f", entry->extra_instructions);
        table_add(table, "%" PRIu64, entry->after->calls);
        table_add_number(table, "%+.1f", entry->extra_instructions / (double)entry->after->calls);
        add_code(table, entry);
    }
}

static void add_time_shares(struct sections *sections, const struct cost *cost)
{
    if (isnan(cost->rebuilt_pct))
        sections_say(sections, "Warning: the workload is too short to be sampled.");
    else
        sections_say(
            sections, "%.0f%% of the CPU time is in rebuilt code, and %.0f%% in the kernel.%s",
            cost->rebuilt_pct, cost->kernel_pct,
            cost->rebuilt_pct < LOW_REBUILT_PCT
                ? " Warning: that is too little for the result to say much about the "
                  "package; choose a workload that keeps it busy, or rebuild its libraries too."
                : "");
}

void profile_show(struct sections *sections, const struct workload_findings *workload,
                  const struct plan *plan, size_t rows)
{
    const struct profile_findings *findings = workload->profile;
    const struct profile *profile = findings->record;
    add_stacks(sections, findings, plan);
    for (size_t side = 1; side < profile->side_count; side++)
        if (!plan->sides[side].sframe || plan->sides[side].frames != FRAMES_OFF)
            add_culprits(sections, &findings->benefits[side], plan->variants.items[side], rows);
    if (profile->brief) {
        sections_say(sections, "This is a brief count of stacks. 'fpab profile' also compares the "
                               "unwinders, and names the functions that pay.");
        return;
    }
    add_unwinders(sections, workload, plan);
    add_sampling_costs(sections, findings);
    add_time_shares(sections, &findings->costs[0]);
    for (size_t side = 1; side < profile->side_count; side++) {
        const struct cost *cost = &findings->costs[side];
        add_function_costs(sections, cost, plan->variants.items[side],
                           profile->sides[0].samples.count, rows);
        if (!profile->uncounted)
            add_counts(sections, profile, cost, plan->variants.items[side], side, rows);
    }
    AUTO_FREE char *uncounted = sentence_of(profile->uncounted);
    if (uncounted)
        sections_say(sections, "Instructions were not counted: %s", uncounted);
}

void profiles_text(struct strbuf *out, const struct findings *findings, const struct strlist *only,
                   size_t width)
{
    AUTO(sections) sections = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        if (!workload->profile ||
            !study_selects(only, workload->target->name, workload->record->name))
            continue;
        sections_heading(&sections, "Profile of %s", workload->label);
        profile_show(&sections, workload, &findings->study->plan, TEXT_ROWS);
    }
    sections_text(out, &sections, width);
}
