/* Keeps a workload's lanes busy with samples. A lane gets its next pair as soon as its last one has
 * ended, whatever the other lanes are doing. The pairs come back judged, and in the order in which
 * they were added, so which of them are stored never depends on how long they took. */
#pragma once

#include "harness/pair/judge.h"

/* It starts with only its @runner and its @judge. */
struct pair_queue {
    struct pair_runner *runner;
    struct judge *judge;
    struct pair_run **runs; /* those that have been added and not taken, the oldest first */
    size_t count;
    bool is_draining; /* it takes no pair until all that run have ended */
    /* While fpab works for an idle lane, it keeps to that lane's CPUs. It had these before. */
    cpu_set_t usual_cpus;
};

/* Whether a pair can be added now. */
bool pair_queue_has_room(const struct pair_queue *queue);
/* Starts @run in an idle lane. Its layout must be in the current batch. */
bool pair_queue_add(struct pair_queue *queue, struct pair_run run, struct error *err);
/* Waits until one more pair has ended, and judges it. */
bool pair_queue_wait(struct pair_queue *queue, struct error *err);
/* Moves the oldest pair into @run, and returns true, unless that pair is still running. */
bool pair_queue_take(struct pair_queue *queue, struct pair_run *run);
/* Stops the pairs that still run, and drops all that have not been taken. */
void pair_queue_release(struct pair_queue *queue);
