/* Adds profiles to a stored study. */
#pragma once

#include "harness/measure/profiler.h"

/* The @profiler's session holds the study that its store has reopened. With no @suites, the cache
 * says where they are. *@fresh says whether there was anything to profile. */
bool study_profiles_add(struct profiler *profiler, const struct strlist *suites, bool *fresh,
                        struct error *err);
