/* Finds, for each package that is measured night after night, the nights since its cost last
 * changed. A decision rests on those alone. */
#pragma once

#include "analysis/pooled/evidence.h"

/* Sets them in @evidence. Call it between evidence_read() and evidence_pool(). */
void recent_nights_find(struct evidence *evidence, const struct policy *policy);
