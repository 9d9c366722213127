/* Whether the code that a workload really mapped bears out the variants' names. */
#pragma once

#include "analysis/study/study.h"

enum frame_intent { FRAMES_OMITTED, FRAMES_KEPT, FRAMES_UNSAID };

/* Part of the reason where a flag did not take effect. */
#define PROOF_FLAG_MISSED "the builds do not differ as the variants say"

struct proof_side {
    const char *variant;
    enum frame_intent intent;
    const struct side_record *record;
    enum frame_intent library_intent; /* for the targets that the package uses */
};

/* The first side is the baseline. *@reason is NULL if proven, and otherwise the caller's. */
enum proof_status proof_judge(const struct proof_side *sides, size_t count, char **reason);
