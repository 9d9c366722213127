#include "harness/profile/judge.h"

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
    /* What it found may lie beyond the part that is known. */
    if (truth_is_partial && (went_astray || at + 1 == walks->truth_count))
        return (struct judgement){STACK_UNJUDGED, 0};
    return (struct judgement){STACK_BROKEN, at};
}

struct judgement judge_trace(const struct backtrace *walk, const struct backtrace *truth)
{
    return judge_walk(&(struct walks){walk->addresses, walk->count, walk->capped, truth->addresses,
                                      truth->count, truth->goal});
}
