/* Which of a study's sides shows what frame pointers cost, going by its facts.
 *
 * Among several it prefers one without additions such as PGO, then one that leaves the libraries
 * alone, then one with leaf frames. */
#pragma once

#include "analysis/study/study.h"

/* Never the baseline. If no side will do, the one that comes closest. */
size_t judged_side(const struct plan *plan);
/* Whether @side is the baseline with frame pointers and nothing else, as fp+lto is to omit+lto. */
bool judged_side_is_fit(const struct plan *plan, size_t side);
