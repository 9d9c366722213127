/* The stage of a trial that decides whether a pair can be trusted: every side must have succeeded,
 * none may have hidden a crash that the others did not have, and all must have done the same work.
 */
#pragma once

#include "harness/pair/run.h"
#include "harness/pair/same_work.h"

/* It starts with only its @setup. */
struct judge {
    const struct setup *setup;
    struct same_work work;
    struct pair_name *compared; /* one for each pair in @work */
    size_t compared_count;
};

/* Fails with a note unless the @run can be trusted. After a success its outcomes also hold what the
 * workload reported itself. */
bool judge_pair(struct judge *judge, struct pair_run *run, struct error *err);
/* Only adds to the outcome of @side what the workload reported itself, if it does that. */
bool judge_read_report(const struct judge *judge, struct pair_run *run, size_t side,
                       struct error *err);
/* Call it after the last pair. Fails with a note if the sides' work differs. judge_pair() waits for
 * a further pair to confirm a difference in standard output, but this counts it at once. */
bool judge_finish(struct judge *judge, struct error *err);
void judge_release(struct judge *judge);
