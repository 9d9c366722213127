/* The plan of a run, in words. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/run/pipeline.h"

void dry_run_render(struct strbuf *out, const struct pipeline *pipeline, const struct plan *plan);
