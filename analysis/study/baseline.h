/* Looks at a study from another of its variants. */
#pragma once

#include "analysis/study/study.h"

/* Makes the variant @name the baseline, by swapping its place with the first. In memory only: the
 * result does not follow from its seed any more. */
bool baseline_choose(struct study *study, const char *name, struct error *err);
