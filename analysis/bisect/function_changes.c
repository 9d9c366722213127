#include "analysis/bisect/function_changes.h"

#include <stdlib.h>

#include "analysis/base/text.h"

enum { MOST = 10, MOST_UNSHOWN = 3 };
/* Of all instructions. Counts are exact, so this only keeps trifles out. */
static const double least_instructions_pct = 0.2;

static const struct function_cost *find(const struct cost *cost,
                                        const struct profile_function *like)
{
    for (size_t i = 0; i < cost->count; i++)
        if (text_equal(cost->functions[i].function->name, like->name) &&
            text_equal(cost->functions[i].function->object, like->object))
            return &cost->functions[i];
    return NULL;
}

static double instructions_of(const struct function_cost *entry, const struct profile *profile)
{
    return profile->uncounted ? NAN
           : entry ? 100 * entry->extra_instructions / (double)profile->sides[0].instructions
                   : 0;
}

/* One that was too rare to test has paid nothing. */
static bool has_grown(const struct interval *before, const struct interval *after)
{
    bool tested = before && !isnan(before->low_pct);
    return after->change_pct - (tested ? before->change_pct : 0) >
           hypot(after->change_pct - after->low_pct,
                 tested ? before->high_pct - before->change_pct : 0);
}

static double growth(const struct function_change *function_change)
{
    return fmax(function_change->time_pct[1] - function_change->time_pct[0],
                function_change->instructions_pct[1] - function_change->instructions_pct[0]);
}

static int by_growth(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    return a->shown != b->shown ? b->shown - a->shown : COMPARE(growth(b), growth(a));
}

static void drop_last(struct function_changes *function_changes)
{
    struct function_change *last = &function_changes->items[--function_changes->count];
    free(last->name);
    free(last->object);
}

struct function_changes function_changes_of(const struct profile *cheaper,
                                            const struct profile *costlier)
{
    AUTO(cost) before = cost_of(cheaper, 1);
    AUTO(cost) after = cost_of(costlier, 1);
    struct function_changes function_changes = {0};
    for (size_t i = 0; i < after.count; i++) {
        const struct function_cost *now = &after.functions[i], *then = find(&before, now->function);
        struct function_change function_change = {
            .time_pct = {then && !isnan(then->time_change.change_pct) ? then->time_change.change_pct
                                                                      : 0,
                         now->time_change.change_pct},
            .instructions_pct = {instructions_of(then, cheaper), instructions_of(now, costlier)}};
        function_change.shown =
            has_grown(then ? &then->time_change : NULL, &now->time_change) ||
            (function_change.time_pct[1] > function_change.time_pct[0] &&
             has_grown(then ? &then->share_change : NULL, &now->share_change)) ||
            function_change.instructions_pct[1] - function_change.instructions_pct[0] >
                least_instructions_pct;
        if (!(growth(&function_change) > 0))
            continue;
        function_change.name = xstrdup(text_or_unknown(now->function->name));
        function_change.object = xstrdup(text_or_unknown(now->function->object));
        *ARRAY_PUSH(function_changes.items, function_changes.count) = function_change;
    }
    array_sort(function_changes.items, function_changes.count, sizeof(*function_changes.items),
               by_growth);
    while (function_changes.count &&
           (function_changes.items->shown
                ? function_changes.count > MOST ||
                      !function_changes.items[function_changes.count - 1].shown
                : function_changes.count > MOST_UNSHOWN))
        drop_last(&function_changes);
    return function_changes;
}

void function_changes_release(struct function_changes *function_changes)
{
    while (function_changes->count)
        drop_last(function_changes);
    free(function_changes->items);
}
