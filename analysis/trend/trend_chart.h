/* Draws a workload's overhead over the nights, with their intervals as a band. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/trend.h"

/* Writes an HTML figure with @name in its caption. @track is number N of the trend's tracks, and
 * has at least one point. The figure's id is "tN". */
void trend_chart_draw(struct strbuf *out, const struct trend *trend, const struct track *track,
                      const char *name);
