/* Samples process trees, or the whole system, through a ring for each CPU that they may run on. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"
#include "harness/profile/spaces.h"

/* Where a sampler's records go. The sink follows the address spaces of the sampled processes, and
 * calls @count for each sample. Whoever owns the sink releases its @spaces. */
struct sample_sink {
    void (*count)(void *context, struct process *process, const struct perf_record *sample);
    void *context;
    struct spaces spaces;
    uint64_t lost;        /* samples that found no room in a ring, or that the kernel held back */
    uint32_t ignored_pid; /* the process whose records are dropped, or 0 */
};

struct ring {
    int fd;
    size_t cpu;
    size_t bytes;
    bool tracks; /* it takes no samples */
    uint32_t hybrid_pmu;
    uint64_t throttled_ns;             /* since when the kernel holds its samples back, or 0 */
    struct perf_event_mmap_page *page; /* the data follows it */
    uint64_t *next;                    /* a copy of its oldest record */
    struct perf_record record;         /* parsed from that; its size is 0 if there is none */
};

struct sampler {
    struct sampling sampling;
    struct ring *rings;
    size_t count;
    int *joined; /* the events of further threads, which write into those rings */
    size_t joined_count;
    bool counts_losses;
    uint64_t lost;    /* as far as records told */
    double throttled; /* samples that the kernel did not take */
};

/* A @pid of -1 means all processes. Sets errno on failure. @sampler needs sampler_release() even
 * then. */
bool sampler_open(struct sampler *sampler, const struct sampling *sampling, size_t ring_bytes,
                  pid_t pid, const cpu_set_t *cpus, struct error *err);
/* Samples the thread @pid too. Sets errno on failure. */
bool sampler_join(struct sampler *sampler, pid_t pid, struct error *err);
/* Returns when one of the samplers has much to hand over, when @also is readable, or soon. */
void samplers_wait(const struct sampler *const *samplers, size_t count, int also);
/* Hands over what has arrived, in the order of time across the rings. */
void sampler_drain(struct sampler *sampler,
                   void (*handle)(void *context, const struct perf_record *record), void *context);
/* The samples that found no room in a ring, and those that the kernel held back. */
uint64_t sampler_lost(const struct sampler *sampler);
void sampler_release(struct sampler *sampler);
void sample_sink_take(void *context, const struct perf_record *record);
/* Passes the last records to @sink, adds to its count of lost samples, and releases @sampler. */
void sampler_finish(struct sampler *sampler, struct sample_sink *sink);
/* Fits @sampling to this machine, by trying it on this process. It lowers the frequency to the
 * kernel's limit, falls back from cycles to the clock, and chooses the size of the rings so that
 * @copies samplers can be open at once. Fails if the kernel refuses sampling or the memory. */
bool sampling_plan(struct sampling *sampling, size_t copies, struct error *err);

/* Finds the largest useful ring for which @fits, and fails if that holds under 8 samples. */
bool sampler_size_ring(size_t *ring_bytes, const struct sampling *sampling, size_t rings,
                       bool (*fits)(void *context, size_t ring_bytes), void *context,
                       struct error *err);
/* Tries @sampling on this process: falls back from cycles to the clock, and chooses a ring of which
 * @copies fit at once. */
bool sampler_plan(struct sampling *sampling, size_t *ring_bytes, const cpu_set_t *cpus,
                  size_t copies, struct error *err);
/* The same for stacks that are to be unwound: by cycles if possible, on this architecture. */
bool sampler_plan_stacks(struct sampling *sampling, size_t *ring_bytes, const cpu_set_t *cpus,
                         size_t copies, struct error *err);
