/* A study's records as JSON, in the form in which they are stored and reported. Beside each note
 * stands its sentence, and each workload has its proof. docs/study-format.md promises both to
 * people's scripts; fpab itself never reads them back. The caller frees each result. */
#pragma once

#include "analysis/study/study.h"

/* The content of target.json. @target belongs to a study with this @plan. */
json *target_worded_json(const struct plan *plan, const struct target_record *target);
/* The content of profile-WORKLOAD.json. */
json *profile_worded_json(const struct profile *profile);
