#include "harness/audit/blame.h"

/* A frame yields its function's caller, and a function that leaves the register alone passes its
 * caller's frame on. So a walk is whole if it gets to a frame of the goal or of the goal's callee,
 * with no function on the way that reuses the register. */
void blame_frames(struct numbers *places, const enum frame_class *frames, size_t count, size_t goal,
                  size_t reached)
{
    size_t callee = goal == SIZE_MAX ? count : goal - 1;
    for (size_t i = reached; i < callee; i++)
        if (frames[i] == FRAME_REUSED)
            numbers_add(places, (double)i);
    if (goal == SIZE_MAX)
        return;
    /* One that the walk reached and could not leave was caught entering or leaving. */
    bool framed = frames[callee] == FRAME_PRESENT && reached < callee,
         reuses = frames[callee] == FRAME_REUSED;
    if (framed || (!reuses && frames[goal] == FRAME_PRESENT))
        return;
    /* The sampled function may be a leaf, which gets no frame under any flag. */
    numbers_add(places, (double)(callee || reuses ? callee : goal));
}
