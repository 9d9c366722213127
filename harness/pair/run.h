/* The stage of a trial that runs pairs. It turns a pair into a job for the runner process, and
 * hands back each side's outcome. On the way it learns how the workload's processes behave, so that
 * later pairs are watched as closely as they need. It does not judge the outcomes.
 *
 * Here a sample is a pair that the study stores, unlike the pairs of a trace or a profile. */
#pragma once

#include "harness/files/file_states.h"
#include "harness/pair/drawn_layouts.h"
#include "harness/pair/lanes.h"
#include "harness/pair/setup.h"
#include "harness/profile/job_sampler.h"
#include "harness/workspace/inputs.h"

/* How to run one pair. Zero-initialised runs the sides one after another, on the default link. */
struct pair_spec {
    enum job_mode mode;
    uint64_t turn_us, pause_us; /* as in a job */
    /* Names a series of pairs, such as "pilot". With @number and the study's seed, the name fixes
     * the pair's random choices, such as the order of the sides. */
    const char *stream;
    uint64_t number;
    /* A sample moves its input files in memory first (see workspace/inputs.h), and records where in
     * a cache line each hot function starts. */
    bool is_sample;
    const char *stage; /* what a failure's note calls it, in place of its number; may be NULL */
    /* Only a pair that is no sample has these: */
    struct job_sampler *sampler;     /* samples its processes */
    const struct launch *launches;   /* by side, in place of the setup's */
    double timeout_s;                /* in place of the workload's, unless 0 */
    bool watched;                    /* its processes are followed even if it does not fork */
    bool fast_cpu_clock, first_only; /* as in a job */
};

/* One pair. The caller sets its @spec and its @pair's layout, and running it fills in the rest. */
struct pair_run {
    struct pair_spec spec;
    struct pair pair;
    struct reply reply;            /* its outcomes are by side */
    const struct strlist *folders; /* of its lane, as mounts_real_path() takes them */
    const struct job_hooks *hooks; /* of its sampler */
    size_t lane;
    double start_s;
    double seconds; /* that it took, divided among the lanes that ran together */
    bool is_judged;
    bool is_outdated; /* the output has changed since it ran, so its work is not compared */
};

/* How much of the CPU a workload has had so far, in runs that were not traced, paused or
 * profiled. */
struct cpu_load {
    double busy_s;                /* their CPU time */
    double contended_s;           /* for which other processes kept them waiting */
    double most_cpu_s[MAX_SIDES]; /* of any one run */
    double worst_delay;           /* the most waiting of any run, for each second of CPU time */
};

struct pair_runner {
    struct setup *setup;
    struct drawn_layouts *layouts; /* NULL if all pairs are on the default link */
    const struct lanes *lanes;     /* NULL while there is only the first */
    struct lane_use use;
    struct pair_run **running; /* the pairs that have been started, and not yet finished */
    size_t running_count;
    /* The traced run finds these: */
    struct inputs inputs; /* files of which each side has a copy */
    struct strlist
        unshared_files;         /* that one ready command maps or reads, and the other does not */
    struct file_states outside; /* files that it reads beyond its workspace */
    bool kills;                 /* as in a job */
    bool may_abandon;           /* killing a run half-way does no harm */
    /* Every pair adds to these: */
    char *changed_outside; /* a file of @outside that a run has changed, or NULL */
    bool forks, has_threads;
    double grace_s, settle_s; /* as in a job */
    struct cpu_load load;
    double pair_s; /* what one sample takes */
};

struct pair_runner pair_runner_for(struct setup *setup);
/* Returns sample number @number on the default link, in turns of @turn_us, or with 0 sequential. */
struct pair_run pair_run_sample(uint64_t turn_us, size_t number);
/* Returns the sample that follows those of @record and @ahead more. It is on the layout that is
 * due, but on none before @least_layout. */
struct pair_run pair_run_next(const struct workload_record *record, uint64_t turn_us, size_t ahead,
                              uint32_t least_layout);
/* Runs @count pairs at once, each in a lane of its own, and makes their layouts first. A side that
 * fails is no error here. It fails with a note if something else has changed a file that the
 * workload reads. */
bool pair_runner_run(struct pair_runner *runner, struct pair_run *runs, size_t count,
                     struct error *err);

/* These are the steps of pair_runner_run(), for a caller that starts a pair while others run. */

/* Starts @run in the idle @lane. Its layout must be in the current batch, and it must stay at its
 * address until it is finished or stopped. */
bool pair_runner_start(struct pair_runner *runner, struct pair_run *run, size_t lane,
                       struct error *err);
/* Waits for one of the running pairs to end, and points *@run at it. */
bool pair_runner_await(const struct pair_runner *runner, struct pair_run **run, struct error *err);
/* Waits for the running pair @run, and fills it in. It no longer runs, even after a failure. */
bool pair_runner_finish(struct pair_runner *runner, struct pair_run *run, struct error *err);
/* Ends the pairs that still run, at once if that does no harm, and leaves their outcomes unseen. */
void pair_runner_stop(struct pair_runner *runner);

void pair_runner_release(struct pair_runner *runner);
void pair_run_release(struct pair_run *run);
