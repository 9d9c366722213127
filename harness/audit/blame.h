/* Which functions of a true stack keep a walk by frame pointers from its goal. It looks at facts
 * alone, and is what an audit's prediction rests on. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/profile.h"

/* @frames is what each function does with the register at its place in the stack, innermost first.
 * @goal is as in a backtrace, and @reached is the last of them that the walk found. Adds the places
 * of all that need a frame for the walk to be whole, the one that broke it first. */
void blame_frames(struct numbers *places, const enum frame_class *frames, size_t count, size_t goal,
                  size_t reached);
