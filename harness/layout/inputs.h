/* The files that a workload reads from its builds, of which each side has a copy.
 *
 * Where a copy lies in memory changes how fast it is read, by a point for a large file, and would
 * do so in every pair alike. So equal copies change sides from round to round. One shared copy
 * would not do: a workload may write to it, and in lockstep the leader would warm it for the rest.
 */
#pragma once

#include "harness/builder/stack.h"
#include "harness/exec/job.h"

struct inputs {
    struct input *items;
    size_t count;
    bool compared;
};

/* Takes the files from the @traced run of the first of the @sides. */
void inputs_find(struct inputs *inputs, const struct outcome *traced, const struct side *sides,
                 size_t side_count);
/* Both of these give up a file whose copies cannot change sides, and name it in @warnings if it
 * is large. */

/* For when every set-up has run. Only the first call does anything. */
void inputs_compare(struct inputs *inputs, struct strlist *warnings);
/* In each two rounds, two sides get each copy once. Contents and times stay as they were. */
void inputs_deal(struct inputs *inputs, uint64_t seed, uint64_t round, struct strlist *warnings);
void inputs_release(struct inputs *inputs);
