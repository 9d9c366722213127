/* What --dry-run prints: the plan of a study, and how each target would be built and measured. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/sides/origin.h"

void dry_run_render(struct strbuf *out, const struct supply *supply, const struct plan *plan);
