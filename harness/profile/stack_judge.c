#include "harness/profile/stack_judge.h"

struct judgement judge_walk(const struct walks *walks)
{
    if (!walks->truth_count || !walks->chain_count || walks->chain[0] != walks->truth[0])
        return (struct judgement){STACK_UNJUDGED, 0};
    size_t at = 0, used = 1, first_gap = SIZE_MAX;
    for (; at < walks->goal && used < walks->chain_count; used++) {
        size_t next = at + 1;
        while (next < walks->truth_count && walks->truth[next] != walks->chain[used])
            next++;
        if (next == walks->truth_count)
            break;
        if (next > at + 1 && first_gap == SIZE_MAX)
            first_gap = at;
        at = next;
    }
    if (at >= walks->goal)
        return first_gap == SIZE_MAX ? (struct judgement){STACK_EXACT, 0}
                                     : (struct judgement){STACK_SKIPPED, first_gap};
    bool truth_is_partial = walks->goal == SIZE_MAX, went_astray = used < walks->chain_count;
    if (walks->capped && (!went_astray || truth_is_partial))
        return (struct judgement){STACK_CAPPED, 0};
    /* What the walk found may lie beyond the known part of the true stack. */
    if (truth_is_partial && (went_astray || at + 1 == walks->truth_count))
        return (struct judgement){STACK_UNJUDGED, 0};
    return (struct judgement){STACK_BROKEN, at};
}

/* A frame yields its function's caller, and a function that leaves the register alone passes its
 * caller's frame on. So a walk is whole if it gets to a frame of the goal or of the goal's callee,
 * with no function on the way that reuses the register. */
size_t judge_blockers(size_t *blockers, const enum frame_class *frames, size_t count, size_t goal,
                      size_t reached)
{
    size_t found = 0, callee = goal == SIZE_MAX ? count : goal - 1;
    for (size_t i = reached; i < callee; i++)
        if (frames[i] == FRAME_REUSED)
            blockers[found++] = i;
    if (goal == SIZE_MAX)
        return found;
    /* If the walk reached a framed callee and stopped, the callee was in a prologue or epilogue. */
    bool framed = frames[callee] == FRAME_PRESENT && reached < callee,
         reuses = frames[callee] == FRAME_REUSED;
    /* The sampled function may be a leaf, which gets no frame under any flag. */
    if (!framed && (reuses || frames[goal] != FRAME_PRESENT))
        blockers[found++] = callee || reuses ? callee : goal;
    return found;
}

/* A function may save the register on some paths only, and a cold part has no class of its own. */
enum frame_class judge_frame_at(const struct site *site, const struct arch *arch)
{
    enum frame_class class = site_frame_use(site).class;
    struct unwind_row row;
    if (class == FRAME_PRESENT || class == FRAME_NEEDLESS ||
        !unwind_covers(&site->object->unwind, site->address) ||
        !unwind_row_at(&site->object->unwind, &row, site->address, arch->frame_register))
        return class;
    if (row.signal || row.frame.base == BASE_SAME)
        return FRAME_NEEDLESS;
    return class == FRAME_UNKNOWN && row.cfa.base == arch->frame_register ? FRAME_PRESENT
                                                                          : FRAME_REUSED;
}

void judge_sample(struct judged_sample *judged, struct process *process,
                  const struct sampling *sampling, const struct perf_record *sample)
{
    const struct backtrace *truth = &judged->traces[UNWINDER_REFERENCE];
    /* Backwards, so that the reference comes first. */
    for (size_t kind = UNWINDER_KINDS; kind-- > 0;) {
        struct backtrace *walk = &judged->traces[kind];
        unwinder_walk(kind, walk, process, sampling, sample);
        judged->judgements[kind] =
            judge_walk(&(struct walks){walk->addresses, walk->count, walk->capped, truth->addresses,
                                       truth->count, truth->goal});
    }
    struct judgement *by_frames = &judged->judgements[UNWINDER_FRAMES];
    judged->blocker_count = 0;
    if (by_frames->class != STACK_BROKEN &&
        (by_frames->class != STACK_UNJUDGED || truth->goal != SIZE_MAX))
        return;
    enum frame_class frames[MAX_FRAMES];
    size_t count = backtrace_depth(truth);
    for (size_t i = by_frames->frame; i < count; i++)
        frames[i] = judge_frame_at(&truth->sites[i], sampling->arch);
    /* The sampled function may have saved the register, and not yet changed it. */
    if (count && !by_frames->frame && truth->keeps_register && frames[0] == FRAME_REUSED)
        frames[0] = FRAME_NEEDLESS;
    judged->blocker_count =
        judge_blockers(judged->blockers, frames, count, truth->goal, by_frames->frame);
    if (judged->blocker_count)
        by_frames->frame = judged->blockers[0];
}
