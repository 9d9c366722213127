/* Adding to a stored study, which is sound only if nothing has changed. */
#pragma once

#include "harness/run/session.h"

/* Opens the study in @dir to go on with it, unless the machine has changed. */
bool resume_open(struct session *session, const char *dir, struct error *err);
/* Both check that the study in @dir was made here, and from this. */
bool resume_same_machine(const struct session *session, const char *dir, struct error *err);
bool resume_same_suite(const struct session *session, const struct suite *suite, const char *dir,
                       struct error *err);
/* Checks that @suite is the one that the study was made from, and puts what failed, or has no
 * samples yet, back in line. Stores nothing. */
bool resume_requeue(struct session *session, const struct suite *suite, struct error *err);
/* Puts the finished targets that match @only back in line, until they have @factor times the pairs
 * with which they first stopped. */
bool resume_extend(struct session *session, const struct strlist *only, uint64_t factor,
                   struct error *err);
