/* Measures again the workloads of a night that stand out from the nights before.
 *
 * One stands out at 2.5 standard deviations and the policy's least step above its level. A recheck
 * gets those workloads' share of the total time, and at least a tenth. One that replaces the
 * night's figure is rechecked in turn, once. */
#pragma once

#include "harness/cli/measuring.h"

/* The @night has been sealed in the folder that @options run into. Prints what came of each. */
bool recheck_night(const struct session *night, const struct measuring *options,
                   const struct strlist *paths, const struct policy *policy, struct error *err);
