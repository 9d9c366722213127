/* What a decision means for a distribution's packaging. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

extern const char *const distro_names[];

/* The lines to change and a justification for the ticket, for each package that needs them. */
void distro_render(struct strbuf *out, const struct decisions *decisions, size_t index,
                   size_t width);
