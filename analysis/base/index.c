#include "analysis/base/index.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/mem.h"

struct named {
    const char *name; /* lies behind the entry */
    size_t number;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

size_t index_get(const struct index *index, const char *name)
{
    struct named *const *found = tfind(&(struct named){name, 0}, &index->root, by_name);
    return found ? (*found)->number : NOT_INDEXED;
}

size_t index_set(struct index *index, const char *name, size_t number)
{
    size_t size = strlen(name) + 1;
    struct named *fresh = xcalloc(1, sizeof(*fresh) + size);
    *fresh = (struct named){memcpy(fresh + 1, name, size), NOT_INDEXED};
    struct named *entry = *(struct named **)tsearch(fresh, &index->root, by_name);
    size_t old = entry->number;
    entry->number = number;
    if (entry != fresh)
        free(fresh);
    return old; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds it */
}

size_t index_get_or_set(struct index *index, const char *name, size_t if_new)
{
    size_t number = index_get(index, name);
    if (number == NOT_INDEXED)
        index_set(index, name, number = if_new);
    return number;
}

bool index_has(const struct index *index, const char *name)
{
    return index_get(index, name) != NOT_INDEXED;
}

struct index index_of_list(const struct strlist *names)
{
    struct index index = {0};
    for (size_t i = 0; i < names->count; i++)
        index_get_or_set(&index, names->items[i], i);
    return index;
}

void index_release(struct index *index)
{
    tdestroy(index->root, free);
    index->root = NULL;
}
