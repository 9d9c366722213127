/* The builds that a suite's targets stand on. Libraries are opened once, shared by their users,
 * and held to the end; a package's own builds are open only while it is worked on. */
#pragma once

#include "harness/builder/variant.h"
#include "harness/sides/stack.h"
#include "harness/source/source.h"

struct package {
    const struct target *target;
    const struct toolchain *toolchains[MAX_SIDES]; /* in a clean root, only once it is fetched */
    struct systems systems;
    struct fetched source;
    struct note *failure; /* why it cannot be used as a library */
};

struct packages {
    const struct suite *suite;
    const struct cache *cache;
    struct variant *variants[MAX_SIDES];
    size_t side_count;
    struct toolchains toolchains;
    struct package *items;    /* in the suite's order */
    struct layer **libraries; /* each after those that it uses */
    size_t library_count;
};

/* Checks the variants, compilers and local sources. Changes nothing. */
bool packages_init(struct packages *packages, const struct suite *suite, const struct cache *cache,
                   const struct strlist *labels, struct error *err);
void packages_release(struct packages *packages);

/* Gets the sources and roots of @target and of all that it uses. Both return why not, or NULL. */
struct note *packages_fetch(struct packages *packages, size_t target,
                            const struct observer *observer);
/* Why a library that @target uses is not to be had. */
struct note *packages_library_failure(const struct packages *packages, size_t target);

/* Opens the builds of side number @index of a fetched @target, made or not. @stack starts zeroed,
 * and needs stack_release() even after a failure. */
bool packages_open_stack(struct packages *packages, struct stack *stack, size_t target,
                         size_t index, struct error *err);
