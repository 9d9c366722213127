/* Go's benchmark text, as benchstat reads it. */
#pragma once

#include "analysis/import/benchmarks.h"

bool go_text_read(struct benchmarks *benchmarks, const char *text, struct error *err);
