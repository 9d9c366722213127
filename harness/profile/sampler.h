/* Samples process trees, or the whole system, through a ring for each CPU that they may run on. */
#pragma once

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

/* A buffer that the kernel fills with the records of one CPU. */
struct ring {
    int fd;
    size_t cpu;
    size_t bytes;
    bool tracks;                       /* it gets mappings and forks, and no samples */
    uint32_t hybrid_pmu;               /* as in events_attr() */
    uint64_t throttled_ns;             /* since when the kernel holds its samples back, or 0 */
    struct perf_event_mmap_page *page; /* the data follows this page */
    uint64_t *next;                    /* a copy of the oldest record */
    struct perf_record record;         /* that copy, parsed; its size is 0 if there is none */
};

/* Zero-initialised is closed. A closed sampler may be waited for, drained and released. */
struct sampler {
    struct sampling sampling;
    struct ring *rings;
    size_t count;
    int *joined; /* the events of further threads, which write into the same rings */
    size_t joined_count;
    bool counts_losses; /* the kernel can be asked how many records were lost */
    uint64_t lost;      /* the losses that records have told of */
    double throttled;   /* an estimate of the samples that the kernel did not take */
};

/* Fits @sampling to this machine, by trying it on this process. It lowers the frequency to the
 * kernel's limit, falls back from cycles to the clock, and chooses the size of the rings so that
 * @copies samplers can be open at once. Fails if the kernel refuses sampling or the memory. */
bool sampling_plan(struct sampling *sampling, size_t copies, struct error *err);
/* The last step of that plan. Chooses the largest useful ring that @fits, if it holds 8 samples. */
bool sampling_size_ring(struct sampling *sampling, size_t copies,
                        bool (*fits)(const struct sampling *, size_t copies), struct error *err);

/* Samples @pid and its future descendants, or with -1 all processes. A failure sets errno, and
 * @sampler needs sampler_release() even then. */
bool sampler_open(struct sampler *sampler, const struct sampling *sampling, pid_t pid,
                  struct error *err);
/* Samples the thread @pid too. A failure sets errno. */
bool sampler_join(struct sampler *sampler, pid_t pid, struct error *err);
/* Waits until a ring is a quarter full or the descriptor @also is readable, for 20 ms at most. */
void samplers_wait(const struct sampler *samplers, size_t count, int also);
/* Passes to @sink the records that have arrived, in the order of time across the rings. */
void sampler_drain(struct sampler *sampler, struct sample_sink *sink);
/* Passes the last records to @sink, adds to its count of lost samples, and releases @sampler. */
void sampler_finish(struct sampler *sampler, struct sample_sink *sink);
void sampler_release(struct sampler *sampler);
