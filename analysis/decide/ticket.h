/* The output of `fpab decide --distro`: how to change a package in a distribution's packaging, and
 * the text for the ticket that asks for that change. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

/* The distributions whose packaging it knows. NULL ends the list. */
extern const char *const ticket_distro_names[];

/* Writes both for each package whose decision departs from the default of the distribution that
 * has this @index in that list. */
void tickets_text(struct strbuf *out, const struct decisions *decisions, size_t index,
                  size_t width);
