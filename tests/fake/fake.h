/* A made-up machine, builder and runner, on which a whole study takes milliseconds and always comes
 * out the same. build/fpab-fake is fpab with these as its platform.
 *
 * They take their orders as words, WORD or WORD=NUMBER: the builder from a target's `build`, the
 * runner from a workload's `run`, and all of them from $FPAB_FAKE, which no study records. A git
 * source is really fetched, and its file `orders` adds what the others do not say. */
#pragma once

#include "harness/session/platform.h"

struct fake_world {
    double now_s;                /* passes only as things are built and run */
    uint64_t drawn[CPU_SETSIZE]; /* the seeds of the last layouts; 0 for the default link */
    uint64_t entered;            /* the one that was last put in place */
    uint64_t jobs;               /* that have run */
    const char *source_orders;   /* of the target in hand, or NULL */
};

extern struct fake_world fake_world;
extern const struct runner_ops fake_runner;
extern const struct origin fake_builder;

/* The number after @word in $FPAB_FAKE or @orders; 1 if it stands alone, and else @otherwise. */
double fake_order(const char *orders, const char *word, double otherwise);
/* Adds "KIND START END CPUS" to the file $FPAB_FAKE_LOG, for work of so many @seconds from now. */
void fake_log(const char *kind, double seconds, const char *cpus);
/* Where in its cache line, from 0 to 3, the hot function of the side in @dir starts. */
uint64_t fake_quarter(uint64_t layout, const char *dir);
