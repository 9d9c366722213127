#include "analysis/pooled/era.h"

#include <stdlib.h>

#include "analysis/base/text.h"

const struct era *eras_find(const struct eras *eras, const char *target)
{
    for (size_t i = 0; i < eras->count; i++)
        if (text_equal(eras->items[i].target, target))
            return &eras->items[i];
    return NULL;
}

void eras_release(struct eras *eras)
{
    for (size_t i = 0; i < eras->count; i++) {
        free(eras->items[i].target);
        free(eras->items[i].since);
    }
    free(eras->items);
}
