/* Release 0.1.0 stored sentences and verdicts, and no codes. This derives the codes, and no other
 * code may search a sentence. It describes that release, and so never follows later changes. */
#pragma once

#include "analysis/study/study.h"

/* Each fills in the notes that a record lacks, from the JSON @stored that it was just read from. */
void released_read_target(struct target_record *target, const struct plan *plan,
                          const json *stored);
void released_read_profile(struct profile *profile, const json *stored);
