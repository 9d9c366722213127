/* One sampled run of one side: turns its records into counts as they arrive, and keeps no stack. */
#pragma once

#include "harness/profile/profile_builder.h"
#include "harness/profile/sampler.h"
#include "harness/profile/spaces.h"
#include "harness/profile/unwinder.h"

struct watch {
    struct profile_builder *builder;

    size_t index; /* of the side */
    size_t pair;
    struct sampling_cost *cost; /* NULL in a cost run, where only the sampled function counts */
    bool judges;                /* its stacks go into the profile */

    struct sampler sampler;
    struct spaces spaces;
    struct backtrace *traces; /* one for each unwinder */
    uint64_t heap_bytes[UNWINDER_KINDS];
};

/* Takes one record, as from sampler_drain(). */
void watch_handle(void *context, const struct perf_record *record);
void watch_drain(struct watch *watch);
/* Adds the last records and the run's totals to the profile, and releases it. */
void watch_finish(struct watch *watch);
void watch_release(struct watch *watch);

/* The number of a function in @path, under the names that all sides share. */
size_t watch_name(const struct watch *watch, const char *path, const char *mangled);
/* Notes the size and the frame of the functions in @path that the builder holds counts for. */
void watch_describe(struct watch *watch, const char *path);
