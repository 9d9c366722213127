/* A study's records as JSON, in the form in which they are stored and reported. Beside each note
 * stands its sentence, and each workload has its proof. docs/study-format.md promises both to
 * people's scripts; fpab itself never reads them back. The caller frees each result. */
#pragma once

#include "analysis/study/study.h"

/* The content of target.json. @target belongs to a study with this @plan. */
json *records_target(const struct plan *plan, const struct target_record *target);
/* The content of profile-WORKLOAD.json. */
json *records_profile(const struct profile *profile);
