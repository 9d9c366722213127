#include "analysis/trend/nights.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "analysis/trend/summarise.h"

/* A recheck may begin in the second in which its night did. */
static int by_time(const void *left, const void *right)
{
    const struct summary *a = *(const struct summary *const *)left,
                         *b = *(const struct summary *const *)right;
    int order = strcmp(a->started, b->started);
    order = order ? order : !b->rechecks - !a->rechecks;
    return order ? order : (a > b) - (a < b);
}

static bool is_same_study(const struct summary *a, const struct summary *b)
{
    if (!text_equal(a->started, b->started) || a->seed != b->seed)
        return false;
    AUTO_FREE char *first = record_print(&summary_type, a, false);
    AUTO_FREE char *second = record_print(&summary_type, b, false);
    return text_equal(first, second);
}

/* Moves each study of @found into @nights, once. */
static void put_in_order(struct nights *nights, struct nights *found)
{
    AUTO_FREE struct summary **order = xcalloc(found->count, sizeof(*order));
    for (size_t i = 0; i < found->count; i++)
        order[i] = &found->items[i];
    qsort(order, found->count, sizeof(*order), by_time);
    for (size_t i = 0; i < found->count; i++) {
        bool seen = false;
        for (size_t j = nights->count;
             j-- > 0 && text_equal(nights->items[j].started, order[i]->started);)
            seen |= is_same_study(&nights->items[j], order[i]);
        if (seen)
            continue;
        *ARRAY_PUSH(nights->items, nights->count) = *order[i];
        *order[i] = (struct summary){0};
    }
}

bool nights_load(struct nights *nights, const struct strlist *dirs, struct error *err)
{
    AUTO(strlist) paths = {0};
    AUTO(nights) found = {0};
    if (!studies_find(&paths, dirs, err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        struct summary *night = ARRAY_PUSH(found.items, found.count);
        if (!summarise_folder(night, paths.items[i], err))
            return false;
        night->dir = xstrdup(paths.items[i]);
    }
    put_in_order(nights, &found);
    return true;
}

void nights_release(struct nights *nights)
{
    for (size_t i = 0; i < nights->count; i++)
        summary_release(&nights->items[i]);
    free(nights->items);
}
