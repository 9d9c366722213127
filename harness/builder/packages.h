/* The builds that a suite's targets stand on. Libraries are opened once, shared by their users,
 * and held to the end; a package's own builds are open only while it is worked on. */
#pragma once

#include "harness/builder/stack.h"
#include "harness/builder/variant.h"
#include "harness/source/source.h"

struct package {
    const struct target *target;
    const struct toolchain *toolchains[MAX_SIDES];
    struct fetched source;
    char *failure; /* why it cannot be used as a library */
};

struct stacks {
    const struct suite *suite;
    const struct cache *cache;
    struct variant *variants[MAX_SIDES];
    size_t side_count;
    struct toolchains toolchains;
    struct package *packages; /* in the suite's order */
    struct layer **libraries; /* each after those that it uses */
    size_t library_count;
};

/* A target's number, then those of all that it uses. */
struct lineage {
    size_t *items;
    size_t count;
};

/* Checks the variants, compilers and local sources. Changes nothing. */
bool stacks_init(struct stacks *stacks, const struct suite *suite, const struct cache *cache,
                 const struct plan *plan, struct error *err);
void stacks_release(struct stacks *stacks);

struct lineage stacks_lineage(const struct stacks *stacks, size_t target);
void lineage_release(struct lineage *lineage);

/* Opens the builds of side number @index of a fetched @target, made or not. @side starts zeroed,
 * and needs side_release() even after a failure. */
bool stacks_open_side(struct stacks *stacks, struct side *side, size_t target, size_t index,
                      struct error *err);
void side_release(struct side *side);
