/* Which studies of a body of evidence speak of the present. */
#pragma once

#include "analysis/pooled/evidence.h"

/* Sets the eras of the @evidence, which has been read and not yet pooled. */
void present_find(struct evidence *evidence, const struct policy *policy);
