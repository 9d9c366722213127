/* What a reader must know beside the figures, as sentences. */
#pragma once

#include "analysis/findings/findings.h"

/* NULL if @comparison has a figure. Borrowed from the study. */
const char *notes_why_no_figure(const struct comparison *comparison);
/* A sentence that holds for several workloads is given once. */
void notes_collect(struct strlist *notes, const struct findings *findings);
