/* The part of the text report that --details adds: the machine, sources, builds and every metric.
 */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/sections.h"

void details_show(struct sections *sections, const struct findings *findings);
