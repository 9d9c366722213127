/* The nights of a package since its cost last changed. docs/nightly.md says what counts as nights.
 */
#pragma once

#include <stddef.h>

struct era {
    char *target;
    size_t first;    /* the number of its first study; 0 if the cost never changed */
    char *since;     /* when that began; NULL if it never changed */
    double over_pct; /* the last level before it that was over its budget; or NaN */
};

struct eras {
    struct era *items;
    size_t count;
};

/* NULL unless the studies of @target are nights. */
const struct era *eras_find(const struct eras *eras, const char *target);
void eras_release(struct eras *eras);
