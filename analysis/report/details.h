/* The long part of the text report: sources, builds, proofs and every metric. */
#pragma once

#include "analysis/report/report.h"

void details_render(struct strbuf *out, const struct findings *findings, size_t width);
