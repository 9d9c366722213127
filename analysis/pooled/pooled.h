/* The findings of several studies. Their figures are pooled over the replicates, and whatever
 * describes single runs is a lead's. */
#pragma once

#include "analysis/pooled/replicates.h"

/* They point into @replicates, whose leads must be whole. */
struct findings pooled_findings(const struct replicates *replicates);
