#include "analysis/base/numbers.h"

#include <stdlib.h>

#include "analysis/base/mem.h"

void numbers_add(struct numbers *list, double number)
{
    *ARRAY_PUSH(list->items, list->count) = number;
}

double *numbers_slot(struct numbers *list, size_t index)
{
    while (list->count <= index)
        numbers_add(list, 0);
    return &list->items[index];
}

double numbers_at(const struct numbers *list, size_t index)
{
    return index < list->count ? list->items[index] : 0;
}

double numbers_sum(const struct numbers *list)
{
    double sum = 0;
    for (size_t i = 0; i < list->count; i++)
        sum += list->items[i];
    return sum;
}

size_t numbers_largest(const struct numbers *list)
{
    size_t most = 0;
    for (size_t i = 1; i < list->count; i++)
        most = list->items[i] > list->items[most] ? i : most;
    return most;
}

int numbers_descending(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? 1 : -1;
    return 0;
}

void numbers_release(struct numbers *list)
{
    free(list->items);
    *list = (struct numbers){0};
}
