#include "analysis/bisect/commits.h"

#include <stdlib.h>

static struct commit *add_one(struct commits *commits, const char *hash)
{
    size_t place = commits->count;
    index_set(&commits->places, hash, place);
    struct commit *commit = ARRAY_PUSH(commits->items, commits->count);
    commit->hash = xstrdup(hash);
    commit->held = xcalloc(place / 64 + 1, sizeof(*commit->held));
    commit->held[place / 64] = 1ULL << place % 64;
    return commit;
}

void commits_add(struct commits *commits, const char *hash, const struct strlist *parents,
                 const char *subject)
{
    for (size_t i = 0; i < parents->count; i++)
        if (index_get(&commits->places, parents->items[i]) == NOT_INDEXED)
            add_one(commits, parents->items[i]);
    struct commit *commit = add_one(commits, hash);
    commit->subject = xstrdup(subject);
    commits->suspects += subject != NULL;
    for (size_t i = 0; i < parents->count; i++) {
        size_t parent = index_get(&commits->places, parents->items[i]);
        *ARRAY_PUSH(commit->parents, commit->parent_count) = parent;
        for (size_t word = 0; word <= parent / 64; word++)
            commit->held[word] |= commits->items[parent].held[word];
    }
}

void commits_release(struct commits *commits)
{
    for (size_t i = 0; i < commits->count; i++) {
        free(commits->items[i].hash);
        free(commits->items[i].subject);
        free(commits->items[i].parents);
        free(commits->items[i].held);
    }
    free(commits->items);
    index_release(&commits->places);
}
