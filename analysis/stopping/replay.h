/* Checks that a study's samples are the ones that its plan and seed call for. */
#pragma once

#include "analysis/study/study.h"

/* Adds a sentence for each workload whose order, layouts or number of pairs are not as they should
 * be, and for each target that stopped short of its goal. */
void replay_study(struct strlist *problems, const struct study *study);
