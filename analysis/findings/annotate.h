/* What a reader must know beside the figures. */
#pragma once

#include "analysis/findings/findings.h"

/* Adds the notes, the advice and the warning to a tree that has its figures. */
void annotate_findings(struct findings *findings);
