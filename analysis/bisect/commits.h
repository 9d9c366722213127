/* The commits between a good one and a bad one. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"

enum { GOOD_END = 0, MAX_COMMITS = 10000 };

struct commit {
    char *hash;
    char *subject; /* NULL if the good end holds it: it is that, or where a branch began */
    struct numbers parents;
    uint64_t *held; /* a bit for itself and for each of its ancestors */
};

/* The good end is first, the bad end last, and parents come before their children. */
struct commits {
    struct commit *items;
    size_t count;
    size_t suspects; /* those that the good end does not hold */
    struct index places;
};

/* Adds any of the @parents that are new as commits that the good end holds. */
void commits_add(struct commits *commits, const char *hash, const struct strlist *parents,
                 const char *subject);
void commits_release(struct commits *commits);

/* Whether @commit is @ancestor, or descends from it. */
static inline bool commits_hold(const struct commits *commits, size_t commit, size_t ancestor)
{
    return ancestor <= commit && commits->items[commit].held[ancestor / 64] >> ancestor % 64 & 1;
}
