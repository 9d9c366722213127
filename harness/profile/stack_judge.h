/* Walks a sample's stack with every unwinder, and judges each walk against the true stack, which is
 * the one that DWARF gives. The profiler and the live audit both go by these rules. */
#pragma once

#include "harness/profile/unwinder.h"

struct judgement {
    enum stack_class class;
    /* If the walk skipped a caller or broke off: the position in the true stack of the function
     * that is at fault. */
    size_t frame;
};

/* It is large, and meant to be reused from one sample to the next. */
struct judged_sample {
    struct backtrace traces[UNWINDER_KINDS];
    /* The true stack itself is STACK_EXACT if it is whole, and otherwise STACK_UNJUDGED. */
    struct judgement judgements[UNWINDER_KINDS];
    /* If the walk by frame pointers broke or cannot be judged: what judge_blockers() finds for it.
     * The first of these is the frame that its judgement names. */
    size_t blockers[MAX_FRAMES];
    size_t blocker_count;
};

void judge_sample(struct judged_sample *judged, struct process *process,
                  const struct sampling *sampling, const struct perf_record *sample);
/* Returns what the function at @site does with the frame register at that very address. */
enum frame_class judge_frame_at(const struct site *site, const struct arch *arch);

/* The two rules behind judge_sample(), apart so that they can be tested on made-up stacks. */

struct walks {
    const uint64_t *chain; /* the addresses of the walk that is judged, innermost first */
    size_t chain_count;
    bool capped;
    const uint64_t *truth;
    size_t truth_count;
    size_t goal; /* of the true stack, as in struct backtrace */
};

/* The judgement's frame is the first whose caller was skipped, or the last that was found. */
struct judgement judge_walk(const struct walks *walks);
/* Finds the functions that would need a frame for a walk by frame pointers to reach @goal. Writes
 * their positions in the true stack to @blockers, innermost first, and returns their number, which
 * is at most @count. @frames gives the class at each of the @count positions. The walk got as far
 * as the position @reached. @goal must not be 0. If it is SIZE_MAX, only the functions that reuse
 * the frame register are listed. */
size_t judge_blockers(size_t *blockers, const enum frame_class *frames, size_t count, size_t goal,
                      size_t reached);
