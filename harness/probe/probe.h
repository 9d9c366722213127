/* The stage of a trial that learns about a workload from a few first pairs: what it runs and reads,
 * where its time goes, and how its samples must be taken. The functions stand in the order in which
 * they are called, and none looks at which side is faster. Each fails with a note if the workload
 * fails, or if the comparison turns out to be invalid. */
#pragma once

#include "harness/pair/judge.h"
#include "harness/probe/turn_choice.h"

/* What the traced run showed, beside what the study stores. */
struct traced {
    bool left_group;      /* a process left its process group */
    bool ptrace_refused;  /* ptrace was refused, so its processes cannot be followed */
    bool ended_by_timer;  /* on every side, a process ended right after a timer's signal */
    uint64_t clock_reads; /* how often a side read its own CPU time, at most */
    double cpu_s[MAX_SIDES];
    double rss_kib; /* of all sides together */
    /* What a copy of the workload in another lane would share with it, or NULL if nothing. It is
     * also set if the trace was refused, so that nothing is known. */
    struct note *shares;
    /* A run that is killed half-way could leave files that a later run in its lane would see. */
    bool leaves_files;
};

struct probes {
    const struct trial *trial;
    struct pair_runner *runner;
    struct judge *judge;
    struct traced traced;
    /* Pairs of the pilot that ran exactly as stored pairs will, and so can be stored as the
     * next. */
    struct pair_run *early;
    size_t early_count;
    struct turn_choice turns;
    uint64_t turn_us;      /* of the last two samples that were started */
    double pair_variance;  /* as turn_choice_next() takes it */
    size_t variance_pairs; /* how many pairs that was estimated from */
};

/* trace.c: runs each side under ptrace, which also warms it up, and records what it mapped for the
 * proof. It also records where the time goes, and makes layouts vary the rebuilt code. A new
 * workload that cannot be relinked goes on with a single layout. A resumed one keeps its records
 * and is not sampled again. If its code or input has changed, this refuses the session, without a
 * note. */
bool probe_trace(struct probes *probes, struct error *err);
/* trace.c: these two do in turn what probe_trace() does for a resumed workload. The caller draws a
 * layout between them, unless there is only one, and @sampler samples the traced pair on it. */
bool probe_layouts(struct probes *probes, struct error *err);
bool probe_trace_again(struct probes *probes, struct job_sampler *sampler, struct error *err);
/* shares.c: sets the trace's @shares and @leaves_files from the @reply of the traced pair. */
void probe_shares(struct probes *probes, const struct reply *reply);
/* schedule.c: fixes lockstep or sequential pairs, and the primary metric. */
bool probe_schedule(struct probes *probes, struct error *err);
/* schedule.c: whether the pilot has found lockstep sound. */
bool probe_chose_turns(const struct workload_record *record);
/* pilot_pairs.c: returns the turn of the first samples, or 0 for whole runs. */
uint64_t probe_first_turn(const struct workload_record *record);
/* schedule.c: fails if a cgroup's CPU quota can throttle the workload, and if that would distort
 * its primary metric. This also holds for a resumed workload. */
bool probe_quota(const struct probes *probes, struct error *err);
/* clock_check.c: finds out whether the workload works for a fixed time. */
bool probe_clock(struct probes *probes, struct error *err);
/* lane_choice.c: returns the most lanes that the plan, the CPUs, their quota and the memory allow.
 */
size_t probe_most_lanes(struct probes *probes);
/* lane_choice.c: tries the @lanes, and fixes how many of them the samples use. Unless NULL,
 * @failure says why only the first lane could be opened. */
bool probe_lanes(struct probes *probes, const struct lanes *lanes, const struct note *failure,
                 struct error *err);
/* schedule.c: returns the turn for sample number @number, or 0 for whole runs. */
uint64_t probe_turn(struct probes *probes, size_t number);
/* schedule.c: learns about the host's noise from a sample that has been stored. */
void probe_noise(struct probes *probes, const struct pair_run *run);
/* function_sampling.c: after the last sample of `fpab check`, samples one pair on that @layout, and
 * adds it to the record's functions. A refusal to sample is recorded there too, and is no failure.
 */
bool probe_functions(struct probes *probes, uint32_t layout, struct error *err);
/* pilot_pairs.c: forgets the early pairs from number @first on. */
void probes_drop_early(struct probes *probes, size_t first);
