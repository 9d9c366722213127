/* A profile while it is being filled. Its size depends on the code that ran, not on how long. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/profile.h"
#include "analysis/study/series.h"

/* The links by which a node's children are found in a call tree. 0 means none. */
struct tree_links {
    size_t first_child, next_sibling;
};

/* Sums over the periods of samples. A period is the cycles or nanoseconds that one stands for. */
struct periods {
    double sum, squares;
};

/* Until it is finished, its counts are sums of periods. */
struct profile_builder {
    struct profile profile;
    /* Returns the name, common to all sides, of the file that @side has at @path. It is freed here.
     */
    char *(*name_file)(const void *context, size_t side, const char *path, bool *rebuilt);
    const void *context;
    struct index places; /* of the functions */
    struct tree_links *links[MAX_SIDES][UNWINDER_KINDS];
    struct periods of_stacks, of_functions;
};

/* Returns a function's position in the profile, and adds the function if it is new. */
size_t profile_builder_function(struct profile_builder *builder, const char *object,
                                const char *name, bool rebuilt);
bool profile_builder_knows(const struct profile_builder *builder, const char *object,
                           const char *name);
/* Returns the counts of that @function on @side. */
struct function_side *profile_builder_entry(struct profile_builder *builder, size_t function,
                                            size_t side);
/* Adds a stack of @count function numbers, innermost first. Once a tree is full, new stacks are
 * counted at their longest known part. */
void profile_builder_add_stack(struct profile_builder *builder, size_t side, size_t unwinder,
                               const size_t *functions, size_t count, double weight);
void periods_add(struct periods *periods, uint64_t period);
/* Scales the counts to add up to the number of equal samples that would be as precise, and drops
 * those of functions that no report would show. */
void profile_builder_finish(struct profile_builder *builder);
void profile_builder_release(struct profile_builder *builder);
