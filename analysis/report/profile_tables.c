#include "analysis/report/profile_tables.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/proof/time_proof.h"
#include "analysis/report/phrases.h"
#include "analysis/report/unwinder_table.h"
#include "analysis/wording/sentences.h"

enum { NAME_WIDTH = 34 };

static const char *const cause_phrases[] = {"cannot tell", "prologue", "lost a register",
                                            "no extra work"};
static const char *const frame_phrases[] = {"-", "frame", "none", "reused"};

static struct table *begin(struct sections *tables, const char *alignment, char *caption)
{
    return &sections_add(tables, alignment, caption)->table;
}

static void add_name(struct table *table, const char *name)
{
    AUTO_FREE char *shorter = text_shorten(name, NAME_WIDTH);
    table_add(table, "%s", shorter);
}

static void add_stacks(struct sections *tables, const struct profile_findings *findings,
                       const struct plan *plan)
{
    const struct profile *profile = findings->record;
    struct table *table = begin(tables, "lrrrrrr",
                                xasprintf("Stacks walked by frame pointers and judged by DWARF, in "
                                          "percent with 95%% intervals (%s):",
                                          profile->event));
    STRLIST_ADD(&table->cells, "variant", "exact", "skip a caller", "broken", "depth cap",
                "not judged", "samples");
    for (size_t side = 0; side < profile->side_count; side++) {
        const struct benefit *benefit = &findings->benefits[side];
        table_add(table, "%s", plan->variants.items[side]);
        for (size_t i = 0; i < STACK_CLASSES; i++)
            strlist_take(&table->cells, phrase_share(&benefit->classes[i]));
        table_add(table, "%.0f", benefit->stacks);
    }
}

static void add_culprit(struct table *table, const struct culprit *culprit)
{
    static const char *const reasons[] = {"", "caught entering or leaving", "has no frame",
                                          "reuses the register"};
    add_name(table, path_base(culprit->object));
    add_name(table, culprit->name ? culprit->name : "(all of it)");
    table_add(table, "%.1f", culprit->breaks_pct);
    table_add(table, "%.1f", culprit->skips_pct);
    table_add(table, "%s", reasons[culprit->frame]);
}

static void add_culprits(struct sections *tables, const struct benefit *benefit,
                         const char *variant, size_t rows)
{
    if (!benefit->function_count)
        return;
    struct table *table = begin(
        tables, "llrrl", xasprintf("What spoils stacks under '%s', in percent of all:", variant));
    STRLIST_ADD(&table->cells, "object", "function", "breaks", "skips", "why");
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

static char *describe_need(const struct profile *profile, double need)
{
    if (isnan(need))
        return xstrdup("");
    if (isinf(need))
        return xasprintf(" DWARF needs more than %" PRIu64
                         " bytes of stack for 99%% of the samples.",
                         profile->costs[profile->cost_count - 1].stack_bytes);
    return xasprintf(" DWARF needs --stack-sample-size %.0f for 99%% of the samples.", need);
}

static void add_prices(struct sections *tables, const struct profile_findings *findings)
{
    const struct profile *profile = findings->record;
    AUTO_FREE char *need = describe_need(profile, findings->needed_bytes);
    struct table *table =
        begin(tables, "lrrrrr",
              xasprintf("What sampling costs at %" PRIu64 " Hz.%s", profile->frequency, need));
    STRLIST_ADD(&table->cells, "unwinding by", "bytes a sample", "us to unwind", "slowdown, %",
                "lost, %", "truncated, %");
    for (size_t i = 0; i < profile->cost_count; i++) {
        struct price price = findings->prices[i];
        if (profile->costs[i].stack_bytes)
            table_add(table, "DWARF, %" PRIu64 " bytes", profile->costs[i].stack_bytes);
        else
            table_add(table, "frame pointers");
        table_add_number(table, "%.0f", price.bytes);
        table_add_number(table, "%.1f", price.unwind_us);
        strlist_take(&table->cells, phrase_reach(&price.slowdown));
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
    table_add(table, "%s>%s", frame_phrases[entry->before->frame],
              frame_phrases[entry->after->frame]);
    table_add(table, "%s", cause_phrases[entry->cause]);
}

static void add_function_costs(struct sections *tables, const struct cost *cost,
                               const char *variant, size_t pairs, size_t rows)
{
    size_t paying = 0;
    for (size_t i = 0; i < cost->count; i++)
        paying += cost->functions[i].pays;
    if (!paying) {
        begin(tables, "l",
              xasprintf("In %zu rounds, no function's time under '%s' rose beyond the noise.",
                        pairs, variant));
        return;
    }
    struct table *table =
        begin(tables, "lrrrrll",
              xasprintf("Functions that pay under '%s', in points of the baseline's samples over "
                        "%zu rounds. The intervals hold for all functions together:",
                        variant, pairs));
    STRLIST_ADD(&table->cells, "function", "share", "change of share", "change of time", "bytes",
                "frame", "why");
    for (size_t i = 0, shown = 0; i < cost->count && shown < rows; i++) {
        const struct function_cost *entry = &cost->functions[i];
        if (!entry->pays)
            continue;
        shown++;
        add_name(table, entry->function->name);
        table_add(table, "%.1f", entry->share_pct);
        strlist_take(&table->cells, phrase_reach(&entry->share_change));
        strlist_take(&table->cells, phrase_reach(&entry->time_change));
        add_code(table, entry);
    }
}

static void add_counts(struct sections *tables, const struct profile *profile,
                       const struct cost *cost, const char *variant, size_t side, size_t rows)
{
    AUTO(cost) counted = cost_by_instructions(cost);
    struct table *table =
        begin(tables, "lrrrrll",
              xasprintf("Instruction counts from Valgrind, which are not times: %" PRIu64
                        " in the baseline, %" PRIu64 " under '%s' (%+.2f%%).",
                        profile->sides[0].instructions, profile->sides[side].instructions, variant,
                        cost->instructions_pct));
    if (counted.count)
        STRLIST_ADD(&table->cells, "function", "more instructions", "calls", "for each", "bytes",
                    "frame", "why");
    for (size_t i = 0; i < MIN(counted.count, rows); i++) {
        const struct function_cost *entry = &counted.functions[i];
        add_name(table, entry->function->name);
        table_add(table, "%+.0f", entry->extra_instructions);
        table_add(table, "%" PRIu64, entry->after->calls);
        table_add_number(table, "%+.1f", entry->extra_instructions / (double)entry->after->calls);
        add_code(table, entry);
    }
}

static void add_reach(struct sections *tables, const struct profile_findings *findings)
{
    const struct cost *cost = &findings->costs[0];
    if (isnan(cost->rebuilt_pct))
        begin(tables, "l", xstrdup("Warning: the workload is too short to be sampled."));
    else
        begin(tables, "l",
              xasprintf(
                  "%.0f%% of the CPU time is in rebuilt code, and %.0f%% in the kernel.%s",
                  cost->rebuilt_pct, cost->kernel_pct,
                  findings->costs[0].rebuilt_pct < LOW_REBUILT_PCT
                      ? " Warning: that is too little for the result to say much about the "
                        "package; choose a workload that keeps it busy, or rebuild what it 'uses'."
                      : ""));
}

struct sections profile_tables_of(const struct workload_findings *workload, const struct plan *plan,
                                  size_t rows)
{
    const struct profile_findings *findings = workload->profile;
    const struct profile *profile = findings->record;
    struct sections tables = {0};
    add_stacks(&tables, findings, plan);
    for (size_t side = 1; side < profile->side_count; side++)
        if (!plan->sides[side].sframe || plan->sides[side].frames != FRAMES_OFF)
            add_culprits(&tables, &findings->benefits[side], plan->variants.items[side], rows);
    unwinder_table_add(&tables, workload, plan);
    add_prices(&tables, findings);
    add_reach(&tables, findings);
    for (size_t side = 1; side < profile->side_count; side++) {
        const struct cost *cost = &findings->costs[side];
        add_function_costs(&tables, cost, plan->variants.items[side],
                           profile->sides[0].samples.count, rows);
        if (!profile->uncounted)
            add_counts(&tables, profile, cost, plan->variants.items[side], side, rows);
    }
    AUTO_FREE char *uncounted = sentence_of(profile->uncounted);
    if (uncounted)
        begin(&tables, "l", xasprintf("Instructions were not counted: %s", uncounted));
    return tables;
}
