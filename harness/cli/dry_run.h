/* The plan of a run, in words. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/sides/origin.h"

void dry_run_render(struct strbuf *out, const struct builder *builder, const struct plan *plan);
