/* Judges whether layouts move enough of a file's functions to be called layouts. */
#pragma once

#include "harness/shim/link.h"

struct addresses {
    uint64_t *items;
    size_t count;
};

/* Returns the rising addresses of the functions in the linked file at @path. An unreadable file has
 * none, which fails every check here. */
struct addresses addresses_of_functions(const char *path);
void addresses_release(struct addresses *addresses);

/* The functions of @link's output, where they lie without gaps and where in some layout. */
struct effect {
    const struct link *link;
    const struct addresses *plain, *moved;
};

/* How far the function number @index has moved. */
int64_t effect_shift(const struct effect *effect, size_t index);
/* Fails unless nearly all rebuilt functions are followed by a gap. */
bool effect_check_gaps(const struct effect *effect, struct error *err);
/* Returns the share of the rebuilt functions that have moved within their page. */
double effect_offset_share(const struct effect *effect);
