/* Finds the frames that a change loses: in functions, and through the flags of its own build. */
#pragma once

#include "analysis/study/study.h"

enum loss_kind {
    LOSS_FRAME_GONE,   /* a function that a profiler could walk through at the base breaks stacks */
    LOSS_NEW_CODE,     /* a new function without a frame runs, or it is not known whether it does */
    LOSS_UNNAMED,      /* more functions without a name lack a frame */
    LOSS_FLAG_OMITS,   /* the build now passes a flag that omits frames */
    LOSS_FLAG_DROPPED, /* the build no longer passes its flag that keeps frames */
    LOSS_KINDS
};

extern const char *const loss_kind_names[];

struct loss {
    struct strlist functions; /* which may be empty although @found is set */
    struct strlist files;     /* the source files that a flag's loss concerns */
    char *flag;
    bool found;
};

struct lost_frames {
    struct loss by_kind[LOSS_KINDS];
    bool any;
    bool certain; /* there is a loss that does not depend on what samples show */
    /* New functions without a frame that no sample has seen. They are no loss. */
    struct strlist unseen;
};

/* Judges what the study recorded of @workload and of the builds of its @target. */
struct lost_frames lost_frames_of(const struct target_record *target,
                                  const struct workload_record *workload);
void lost_frames_release(struct lost_frames *lost);

/* Returns the function that is gone at the head and had the very code of the new @function, which
 * has therefore only been renamed. Otherwise it returns @function. */
const struct changed_function *function_at_base(const struct changed_functions *all,
                                                const struct changed_function *function);
