#include "analysis/report/factorial_table.h"

#include "analysis/report/phrases.h"

static bool has_effects(const struct findings *findings)
{
    for (size_t w = 0; w < findings->workload_count; w++)
        if (findings->workloads[w].effects.known)
            return true;
    return false;
}

char *factorial_caption(const struct findings *findings)
{
    const struct factorial *design = findings->study->plan.factorial;
    if (!has_effects(findings))
        return NULL;
    return xasprintf("Does %s shrink the cost of %s, and does %s beat %s? In points:",
                     design->addition, findings_label(findings, design->other),
                     findings_label(findings, design->other_plus), findings_label(findings, 0));
}

static const char *answer(const struct figure *figure)
{
    return figure->interval.high_pct < 0 ? "yes" : figure->interval.low_pct > 0 ? "no" : "unclear";
}

static void add_row(struct table *table, const struct effects *effects, const char *name,
                    const char *suffix)
{
    if (!effects->known)
        return;
    table_add(table, "%s%s", name, suffix);
    for (size_t i = 0; i < EFFECTS; i++) {
        strlist_take(&table->cells, phrase_reach(&effects->figures[i].interval));
        if (i >= EFFECT_DIFFERENCE)
            strlist_add(&table->cells, answer(&effects->figures[i]));
    }
}

struct table factorial_table(const struct findings *findings)
{
    const struct factorial *design = findings->study->plan.factorial;
    struct table table = {.alignment = "lrrrlrl"};
    if (!design)
        return table;
    STRLIST_ADD(&table.cells, "workload", "cost");
    table_add(&table, "cost with %s", design->addition);
    STRLIST_ADD(&table.cells, "difference", "shrinks");
    table_add(&table, "%s to %s", findings_label(findings, design->other_plus),
              findings_label(findings, 0));
    strlist_add(&table.cells, "beats");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            add_row(&table, &target->workloads[w].effects, target->workloads[w].label, "");
        add_row(&table, &target->effects, target->label, " geomean");
    }
    return table;
}
