/* A profile while it is being filled. Its size depends on the code that ran, not on how long. */
#pragma once

#include "analysis/study/series.h"
#include "harness/profile/sampler.h"
#include "harness/profile/stack_judge.h"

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
/* Returns the counts of that @function on @side. */
struct function_side *profile_builder_entry(struct profile_builder *builder, size_t function,
                                            size_t side);
/* Adds a stack of @count function numbers, innermost first. Once a tree is full, new stacks are
 * counted at their longest known part. */
void profile_builder_add_stack(struct profile_builder *builder, size_t side, size_t unwinder,
                               const size_t *functions, size_t count, double weight);
/* Scales the counts to add up to the number of equal samples that would be as precise, and drops
 * those of functions that no report would show. */
void profile_builder_finish(struct profile_builder *builder);
void profile_builder_release(struct profile_builder *builder);

/* Adds the samples of one run of one side to a profile, as they arrive. It stores no stack. */
struct side_counter {
    /* Set by the caller: */
    struct profile_builder *builder;
    size_t side;
    size_t pair;
    /* The element of the profile's costs that this run measures. The stacks enter the profile only
     * if that is the last element. NULL: only the sampled function is counted, and no stack. */
    struct sampling_cost *cost;

    /* Private: */
    const struct sampling *sampling;
    struct sample_sink sink;
    struct judged_sample *judged;
    uint64_t heap_bytes[UNWINDER_KINDS];
};

/* Returns the sink for a run in @view. It points into @counter, which must not move. */
struct sample_sink *side_counter_start(struct side_counter *counter,
                                       const struct sampling *sampling, const struct view *view);
/* Adds the run's totals to the profile, and releases @counter. Does nothing to a zeroed one. */
void side_counter_finish(struct side_counter *counter);

/* Returns the profile's number for a function of the file at @path, and adds it if it is new. */
size_t side_counter_name(const struct side_counter *counter, const char *path, const char *mangled);
/* Notes the size and the frame class of those functions in @path that the profile lists. */
void side_counter_describe(const struct side_counter *counter, const char *path);
