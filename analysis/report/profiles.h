/* A study's profiles, in the text and JSON reports. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/findings/findings.h"

/* Those that match one of @only as TARGET, WORKLOAD or TARGET/WORKLOAD; all if it is empty. */
void profiles_text(struct strbuf *out, const struct findings *findings, const struct strlist *only,
                   size_t width);
json *profiles_json(const struct findings *findings);
