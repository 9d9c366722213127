/* The commits between a good one and a bad one. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/base/strlist.h"

enum { GOOD_END = 0, MAX_COMMITS = 10000 };

struct commit {
    char *hash;
    char *subject;   /* NULL for the good end, and for its ancestors at which a branch began */
    size_t *parents; /* their indexes */
    size_t parent_count;
    uint64_t *held; /* a bit for itself and for each of its ancestors */
};

/* The good end is first, the bad end last, and parents come before their children. */
struct commits {
    struct commit *items;
    size_t count;
    size_t suspects;     /* how many are neither the good end nor its ancestors */
    struct index places; /* their indexes, by hash */
};

/* Appends a commit. A hash in @parents that is new counts as an ancestor of the good end. */
void commits_add(struct commits *commits, const char *hash, const struct strlist *parents,
                 const char *subject);
void commits_release(struct commits *commits);

/* Whether @commit is @ancestor, or descends from it. */
static inline bool commits_hold(const struct commits *commits, size_t commit, size_t ancestor)
{
    return ancestor <= commit && commits->items[commit].held[ancestor / 64] >> ancestor % 64 & 1;
}
