/* The plan of a run, in words. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/run/campaign.h"

void dry_run_render(struct strbuf *out, const struct campaign *campaign, const struct plan *plan);
