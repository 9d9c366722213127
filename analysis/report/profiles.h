/* Shows a workload's profile: how whole its stacks are, and which functions pay for the frames. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/sections.h"

/* Appends the tables of @workload's profile, which it must have, with up to @rows functions each.
 */
void profile_show(struct sections *sections, const struct workload_findings *workload,
                  const struct plan *plan, size_t rows);
/* Writes as text the profiles that match one of @only, as TARGET, WORKLOAD or TARGET/WORKLOAD.
 * An empty list matches all. */
void profiles_text(struct strbuf *out, const struct findings *findings, const struct strlist *only,
                   size_t width);
