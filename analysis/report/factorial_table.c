#include "analysis/report/factorial_table.h"

#include "analysis/report/phrases.h"
#include "analysis/study/factorial.h"

char *factorial_caption(const struct findings *findings)
{
    struct square square = design_square(&findings->study->plan);
    char *const *names = findings->study->plan.variants.items;
    return findings->crossing_count
               ? xasprintf("Does %s shrink the cost of %s, and does %s beat %s? In points:",
                           square.addition, names[square.other], names[square.other_plus], names[0])
               : NULL;
}

static const char *answer(const struct figure *figure)
{
    return figure->interval.high_pct < 0 ? "yes" : figure->interval.low_pct > 0 ? "no" : "unclear";
}

struct table factorial_table(const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    struct square square = design_square(plan);
    struct table table = {.alignment = "lrrrlrl"};
    STRLIST_ADD(&table.cells, "workload", "cost");
    table_add(&table, "cost with %s", square.addition ? square.addition : "");
    STRLIST_ADD(&table.cells, "difference", "shrinks");
    table_add(&table, "%s to %s", plan->variants.items[square.other_plus], plan->variants.items[0]);
    strlist_add(&table.cells, "beats");
    for (size_t i = 0; i < findings->crossing_count; i++) {
        const struct crossing *row = &findings->crossings[i];
        table_add(&table, row->workload ? "%s/%s" : "%s %s", row->target->name,
                  row->workload ? row->workload->name : "geomean");
        for (size_t kind = 0; kind < CROSSED_KINDS; kind++) {
            strlist_take(&table.cells, phrase_reach(&row->figures[kind].interval));
            if (kind >= CROSSED_DIFFERENCE)
                strlist_add(&table.cells, answer(&row->figures[kind]));
        }
    }
    return table;
}
