/* A map from names to numbers, with logarithmic look-up. Zero-initialised is empty. */
#pragma once

#include "analysis/base/strlist.h"

struct index {
    void *root;
};

#define NOT_INDEXED SIZE_MAX

/* The number of @name, or NOT_INDEXED. */
size_t index_get(const struct index *index, const char *name);
bool index_has(const struct index *index, const char *name);
/* Numbers the @names by their places. One that is repeated keeps its first. */
struct index index_of_list(const struct strlist *names);
/* Gives @name, which it copies, that @number. Returns its old number, or NOT_INDEXED. */
size_t index_set(struct index *index, const char *name, size_t number);
/* Returns the number of @name. A name that is new first gets the number @if_new. */
size_t index_get_or_set(struct index *index, const char *name, size_t if_new);
void index_release(struct index *index);
