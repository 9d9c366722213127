/* Adding to a stored study, which is sound only if nothing has changed. */
#pragma once

#include "harness/session/session.h"

/* Checks that the study in @dir was made on this machine, and from @suite. */
bool resume_check(const struct session *session, const struct suite *suite, const char *dir,
                  struct error *err);
/* Checks that, and puts what failed, or has no
 * samples yet, back in line. Stores nothing. */
bool resume_requeue(struct session *session, const struct suite *suite, struct error *err);
/* Puts the finished targets that match @only back in line, until they have @factor times the pairs
 * with which they first stopped. */
bool resume_extend(struct session *session, const struct strlist *only, uint64_t factor,
                   struct error *err);
