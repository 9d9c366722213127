/* Adds profiles to a stored study. This is `fpab profile`, and `fpab bisect` uses it too. */
#pragma once

#include "harness/measure/profiler.h"

enum { PROFILE_FREQUENCY_HZ = 997 };

/* Profiles the workloads that are due, and seals the study again. The @profiler's store must have
 * reopened the study into its session. If no @suites are named, the cache says where they are.
 * *@sampled says whether any workload was due. */
bool profile_study(struct profiler *profiler, const struct strlist *suites, bool *sampled,
                   struct error *err);
