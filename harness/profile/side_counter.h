/* Adds the samples of one run of one side to a profile, as they arrive. It stores no stack. */
#pragma once

#include "harness/profile/judge.h"
#include "harness/profile/profile_builder.h"
#include "harness/profile/sampler.h"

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
