#include "harness/suite/uses.h"

#include <sys/param.h>

enum { UNSEEN = 0, OPEN = -1, MAX_HEIGHT = 64 };

/* Sets the height of target number @index: one more than that of the highest that it uses. */
static bool visit(const struct suite *suite, size_t index, int depth, int *heights,
                  struct error *err)
{
    const struct target *target = &suite->targets[index];
    if (heights[index] == OPEN)
        return error_set(err, "%s:%zu: '%s' ends up using itself (break the circle of 'uses')",
                         target->file, target->line, target->name);
    if (depth + heights[index] > MAX_HEIGHT)
        return error_set(err, "%s:%zu: '%s' is in a chain of more than %d 'uses' (shorten it)",
                         target->file, target->line, target->name, MAX_HEIGHT);
    if (heights[index] != UNSEEN)
        return true;
    heights[index] = OPEN;
    int highest = 0;
    for (size_t i = 0; i < target->uses.count; i++) {
        size_t used = suite_find(suite, target->uses.items[i]);
        if (!visit(suite, used, depth + 1, heights, err))
            return false;
        highest = MAX(highest, heights[used]);
    }
    heights[index] = highest + 1;
    return true;
}

bool uses_check(const struct suite *suite, struct error *err)
{
    AUTO_FREE int *heights = xcalloc(suite->count, sizeof(*heights));
    for (size_t t = 0; t < suite->count; t++)
        if (suite->targets[t].workload_count && !visit(suite, t, 0, heights, err))
            return false;
    for (size_t t = 0; t < suite->count; t++)
        if (heights[t] == UNSEEN)
            return error_set(err,
                             "%s:%zu: a target needs 'workloads' (as in 'workloads: [{name: main, "
                             "run: ./prog}]'), unless another one uses it",
                             suite->targets[t].file, suite->targets[t].line);
    return true;
}
