#include "analysis/report/shared.h"

#include <inttypes.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/proof/proof.h"
#include "analysis/study/processor.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

char *describe_machine(const struct machine *machine)
{
    AUTO_FREE char *model = processor_describe(machine);
    return xasprintf("%s, %" PRIu64 " CPUs, %s, %s, Linux %s (machine %.8s)",
                     text_or_unknown(model), machine->cpu_count, text_or_unknown(machine->arch),
                     text_or_unknown(machine->os), text_or_unknown(machine->kernel),
                     text_or_unknown(machine->id));
}

char *describe_root(const struct root_record *root)
{
    return xasprintf(
        "a clean root of %s with %zu packages, which its target.json lists; the workloads ran %s",
        root->release, root->packages.count, root->runs ? "in it" : "outside it");
}

char *describe_build(const struct build_record *build)
{
    AUTO_FREE char *base = strlist_join(&build->base_flags, " ");
    AUTO_FREE char *own = strlist_join(&build->variant_flags, " ");
    return xasprintf("%s: %s; %s ... %s", build->variant, build->compiler, base, own);
}

char *describe_setting(const struct findings *findings)
{
    const struct study *study = findings->study;
    AUTO(strlist) parts = {0};
    AUTO(strlist) processors = findings_processors(findings);
    if (findings->replicates)
        strlist_take(&parts, xasprintf("%zu processor%s in %zu studies", processors.count,
                                       processors.count == 1 ? "" : "s",
                                       findings->replicates->sitting_count));
    for (size_t t = 0; !findings->replicates && t < study->target_count; t++) {
        const struct machine *machine = target_machine(study, &study->targets[t]);
        AUTO_FREE char *model = processor_describe(machine);
        const char *const facts[] = {model ? model : "an unknown processor", machine->arch,
                                     machine->os};
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            if (facts[i])
                strlist_add_unique(&parts, facts[i]);
    }
    for (size_t t = 0; t < findings->target_count; t++)
        for (size_t i = 0; i < findings->targets[t].record->build_count; i++)
            strlist_add_unique(&parts, findings->targets[t].record->builds[i].compiler);
    return strlist_join(&parts, ", ");
}

/* A sentence is marked if it tells of a failure. */
static void add_of_workloads(struct strlist *sentences, const struct findings *findings)
{
    AUTO(sentence_groups) groups = {0};
    size_t all = findings->workload_count, measured = 0;
    for (size_t w = 0; w < all; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        measured += !workload->left_out;
        for (size_t i = 0; i < workload->notes.count; i++)
            sentence_groups_add(&groups, sentence_of(&workload->notes.items[i]), workload->label)
                ->marked |= workload->left_out;
    }
    for (size_t i = 0; i < groups.count; i++) {
        const struct sentence_group *group = &groups.items[i];
        AUTO_FREE char *subject =
            all > 1 && group->subjects.count >= all ? xstrdup("all")
            : measured > 2 && group->subjects.count == measured && !group->marked
                ? xstrdup("all that ran")
                : strlist_join(&group->subjects, ", ");
        strlist_take(sentences, xasprintf("%s: %s", subject, group->sentence));
    }
}

/* @subject may be NULL. */
static void add_each(struct strlist *sentences, const struct notes *notes, const char *subject)
{
    for (size_t i = 0; i < notes->count; i++) {
        AUTO_FREE char *sentence = sentence_of(&notes->items[i]);
        strlist_take(sentences,
                     subject ? xasprintf("%s: %s", subject, sentence) : xstrdup(sentence));
    }
}

struct strlist notes_as_sentences(const struct findings *findings)
{
    struct strlist sentences = {0};
    add_each(&sentences, &findings->advice, NULL);
    add_of_workloads(&sentences, findings);
    for (size_t t = 0; t < findings->target_count; t++)
        add_each(&sentences, &findings->targets[t].notes, findings->targets[t].label);
    add_each(&sentences, &findings->notes, NULL);
    return sentences;
}

struct strlist threats_as_sentences(const struct findings *findings)
{
    struct strlist sentences = {0};
    for (size_t i = 0; i < findings->threats.count; i++)
        strlist_take(&sentences, sentence_of_threat(&findings->threats.items[i]));
    return sentences;
}

size_t factorial_rows(const struct findings *findings)
{
    size_t rows = 0;
    for (size_t w = 0; w < findings->workload_count; w++)
        rows += findings->workloads[w].effects.known;
    for (size_t t = 0; rows && t < findings->target_count; t++)
        rows += findings->targets[t].effects.known;
    return rows;
}

static void add_effects(struct table *table, const struct effects *effects, const char *name,
                        const char *suffix)
{
    if (!effects->known)
        return;
    table_add(table, "%s%s", name, suffix);
    for (size_t i = 0; i < EFFECTS; i++) {
        struct interval effect = effects->figures[i].interval;
        TABLE_ADD(table, format_plus_minus(effect).text);
        if (i >= EFFECT_DIFFERENCE)
            TABLE_ADD(table, effect.high_pct < 0 ? "yes" : effect.low_pct > 0 ? "no" : "unclear");
    }
}

void factorial_show(struct sections *sections, const struct findings *findings)
{
    const struct factorial *design = findings->study->plan.factorial;
    const char *baseline = findings_label(findings, 0),
               *both = findings_label(findings, design->other_plus);
    sections_say(sections,
                 "Does %s shrink the cost of %s, and does %s beat %s? In points:", design->addition,
                 findings_label(findings, design->other), both, baseline);
    struct table *table = sections_table(sections, "lrrrlrl");
    TABLE_ADD(table, "workload", "cost");
    table_add(table, "cost with %s", design->addition);
    TABLE_ADD(table, "difference", "shrinks");
    table_add(table, "%s to %s", both, baseline);
    TABLE_ADD(table, "beats");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            add_effects(table, &target->workloads[w].effects, target->workloads[w].label, "");
        add_effects(table, &target->effects, target->label, " geomean");
    }
}

/* These tables belong to the paragraph on their workload. */
static struct table *add_nested_table(struct sections *sections, const char *alignment)
{
    struct table *table = sections_table(sections, alignment);
    sections_last(sections)->depth = 1;
    return table;
}

static void add_amount(struct table *table, const struct workload_record *workload,
                       const char *metric, double value)
{
    const struct reported_metric *reported = workload_reported(workload, metric);
    if (isnan(value))
        table_add(table, "-");
    else if (reported)
        table_add(table, "%.*f %s", value < 1000 ? 3 : 0, value, reported->unit);
    else if (text_ends_with(metric, "_time") || text_ends_with(metric, "_clock"))
        table_add(table, "%.2f ms", value / 1e6);
    else
        table_add(table, "%.0f%s", value, text_equal(metric, "max_rss") ? " KiB" : "");
}

static void add_metric(struct table *table, const struct workload_record *workload,
                       const struct comparison *comparison, bool primary)
{
    const struct interval *interval = &comparison->figure.interval;
    table_add(table, "%s%s", comparison->metric, primary ? " (primary)" : "");
    add_amount(table, workload, comparison->metric, comparison->baseline_median);
    add_amount(table, workload, comparison->metric, comparison->variant_median);
    if (!isnan(interval->change_pct))
        table_add(table, "%+.2f%%", interval->change_pct);
    if (!isnan(interval->low_pct))
        table_add(table, "%+.2f to %+.2f", interval->low_pct, interval->high_pct);
    table_end_row(table);
}

void metrics_show(struct sections *sections, const struct workload_findings *workload, size_t side,
                  const struct plan *plan)
{
    struct table *table = add_nested_table(sections, "lrrrr");
    TABLE_ADD(table, "median of", plan->variants.items[0], plan->variants.items[side], "change",
              "95% interval");
    for (size_t i = 0; i < workload->sides[side].metric_count; i++)
        add_metric(table, workload->record, &workload->sides[side].metrics[i], i == 0);
}

static void add_layout_methods(struct sections *sections, const struct workload_record *workload,
                               const struct plan *plan)
{
    struct table *table = add_nested_table(sections, "lll");
    table->wraps = true;
    TABLE_ADD(table, "layouts of", "variant", "made by");
    for (size_t side = 0; side < workload->side_count; side++)
        for (size_t i = 0; i < workload->sides[side].object_count; i++) {
            const struct object_record *object = &workload->sides[side].objects[i];
            if (!object->layouts)
                continue;
            AUTO_FREE char *why = sentence_of(object->layouts->why_not);
            TABLE_ADD(table, object->path, plan->variants.items[side]);
            if (object->layouts->learned)
                table_add(table, "fpab, in %.2f ms (the linker: %.0f ms)",
                          1e3 * object->layouts->write_s, 1e3 * object->layouts->link_s);
            else
                table_add(table, "the linker: %s", text_or_unknown(why));
        }
}

void proof_show(struct sections *sections, const struct workload_record *workload,
                const struct plan *plan)
{
    struct table *table = add_nested_table(sections, "llrrrr");
    TABLE_ADD(table, "rebuilt object", "variant", "frame", "needs none", "reuses register",
              "code bytes");
    for (size_t side = 0; side < workload->side_count; side++)
        for (size_t i = 0; i < workload->sides[side].object_count; i++) {
            const struct object_record *object = &workload->sides[side].objects[i];
            if (!object->rebuilt || object->census.unknown)
                continue;
            TABLE_ADD(table, object->path, plan->variants.items[side]);
            table_add(table, "%" PRIu64, object->census.framed);
            table_add(table, "%" PRIu64, object->census.frameless);
            table_add(table, "%" PRIu64, object->census.reused);
            table_add(table, "%" PRIu64, object->census.code_bytes);
        }
    add_layout_methods(sections, workload, plan);
    table = add_nested_table(sections, "lllr");
    TABLE_ADD(table, "CPU time in", "variant", "code", "share");
    for (size_t side = 0; side < workload->side_count; side++) {
        const struct time_split *split = &workload->sides[side].time;
        for (const struct time_holder *holder = split->holders;
             holder && holder < split->holders + split->count; holder++) {
            if (time_share_pct(split, holder->samples) < 1)
                continue;
            table_add(table, "%s%s%s", holder->path, holder->input ? ", " : "",
                      holder->input ? holder->input : "");
            TABLE_ADD(table, plan->variants.items[side], provenance_names[holder->provenance]);
            table_add(table, "%.0f%%", time_share_pct(split, holder->samples));
        }
    }
}
