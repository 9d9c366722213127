#include "harness/exec/passes.h"

#include <stdlib.h>

#include "analysis/base/text.h"

/* The first state other than counted among @set and @extra, counted together. */
static enum reading_state try_together(const struct pmu *pmu, const struct strlist *set,
                                       const char *extra)
{
    AUTO(strlist) metrics = {0};
    strlist_add(&metrics, extra);
    strlist_extend(&metrics, set);
    AUTO(counters) counters = {0};
    counters_open(&counters, pmu, &metrics, 0);
    counters_read(&counters);
    for (size_t i = 0; i < counters.count; i++)
        if (counters.items[i].state != READING_COUNTED)
            return counters.items[i].state;
    return READING_COUNTED;
}

static bool fits(struct passes *passes, const struct pmu *pmu, const struct strlist *set,
                 const char *metric)
{
    enum reading_state state = try_together(pmu, set, metric);
    if (state != READING_COUNTED)
        *ARRAY_PUSH(passes->absent, passes->absent_count) =
            (struct absence){xstrdup(metric), reading_explain(state)};
    return state == READING_COUNTED;
}

void passes_plan(struct passes *passes, const struct pmu *pmu, const struct strlist *events,
                 const char *always)
{
    *passes = (struct passes){0};
    AUTO(strlist) base = {0};
    if (always && fits(passes, pmu, &base, always))
        strlist_add(&base, always);
    strlist_extend(ARRAY_PUSH(passes->sets, passes->count), &base);
    for (size_t i = 0; i < events->count; i++) {
        const char *metric = events->items[i];
        if (text_equal(metric, always) || !fits(passes, pmu, &base, metric))
            continue;
        size_t pass = 0;
        while (pass < passes->count &&
               try_together(pmu, &passes->sets[pass], metric) != READING_COUNTED)
            pass++;
        if (pass == passes->count)
            strlist_extend(ARRAY_PUSH(passes->sets, passes->count), &base);
        strlist_add(&passes->sets[pass], metric);
    }
}

void passes_release(struct passes *passes)
{
    for (size_t i = 0; i < passes->count; i++)
        strlist_release(&passes->sets[i]);
    for (size_t i = 0; i < passes->absent_count; i++)
        record_release(&absence_type, &passes->absent[i]);
    free(passes->sets);
    free(passes->absent);
    *passes = (struct passes){0};
}
