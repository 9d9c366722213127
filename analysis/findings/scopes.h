/* Says of each figure of one study where it holds. */
#pragma once

#include "analysis/findings/findings.h"

/* For a tree that has all its figures and doubts. */
void scopes_find(struct findings *findings);
/* Sets the overall @mean's interval as a sample, from the @count packages' @values. */
void scopes_take_as_sample(struct mean *mean, const double *values, size_t count);
