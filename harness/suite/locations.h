/* Where a study's suites are. The cache remembers that, since the study must not tell. */
#pragma once

#include "harness/run/session.h"

void suite_note_write(const struct session *session, const struct strlist *paths);
void suite_note_read(const struct session *session, struct strlist *paths);
