/* Measures again the workloads of a night that stand out from the nights before. */
#pragma once

#include "harness/cli/measuring.h"

/* The @night has been sealed in the folder that @options run into. Prints what came of each. */
bool recheck_night(const struct session *night, const struct measuring *options,
                   const struct strlist *paths, const struct policy *policy, struct error *err);
