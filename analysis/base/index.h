/* A map from names to numbers, with logarithmic look-up. Zero-initialised is empty. */
#pragma once

#include <stddef.h>

struct index {
    void *root;
};

#define NOT_INDEXED SIZE_MAX

/* The number of @name, or NOT_INDEXED. */
size_t index_get(const struct index *index, const char *name);
/* Gives @name, which it copies, that @number. Returns its old number, or NOT_INDEXED. */
size_t index_set(struct index *index, const char *name, size_t number);
/* Returns the number of @name. A name that is new first gets the number @if_new. */
size_t index_get_or_set(struct index *index, const char *name, size_t if_new);
void index_release(struct index *index);
