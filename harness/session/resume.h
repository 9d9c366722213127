/* Adds to a stored study. That is sound only if the machine and the workloads are still the same.
 */
#pragma once

#include "harness/session/session.h"

/* Checks that @suite defines the targets and workloads that the @study in @dir has samples of. */
bool resume_match_suite(const struct study *study, const struct suite *suite, const char *dir,
                        struct error *err);
/* Checks that the study in @dir was made on this machine, and from @suite. */
bool resume_check(const struct session *session, const struct suite *suite, const char *dir,
                  struct error *err);
/* Makes that check for the session's own study. Then it marks every workload that failed, lost
 * pairs or has no samples as still to be measured. It stores nothing. */
bool resume_requeue(struct session *session, const struct suite *suite, struct error *err);
/* Marks the finished targets that match @only to be measured again, until they have @factor times
 * the pairs with which they first stopped. @factor must be a power of two. */
bool resume_extend(struct session *session, const struct strlist *only, uint64_t factor,
                   struct error *err);
