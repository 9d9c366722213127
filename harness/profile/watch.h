/* The old interface, until the last caller uses harness/profile/job_sampler.h. */
#pragma once

#include "harness/profile/side_counter.h"

struct watch {
    struct profile_builder *builder;
    size_t index, pair;
    struct sampling_cost *cost;
    bool judges;
    struct sampler sampler;
    struct spaces spaces;
    uint64_t heap_bytes[UNWINDER_KINDS];
    struct side_counter counter;
};

static inline void watch_drain(struct watch *w)
{
    if (w->builder && !w->counter.builder) {
        w->counter = (struct side_counter){w->builder, w->index, w->pair, .cost = w->cost};
        side_counter_start(&w->counter, &w->sampler.sampling, w->spaces.view);
    }
    sampler_drain(&w->sampler, sample_sink_take, &w->counter.sink);
}

static inline void watch_finish(struct watch *w)
{
    watch_drain(w);
    sampler_finish(&w->sampler, &w->counter.sink);
    side_counter_finish(&w->counter);
}
