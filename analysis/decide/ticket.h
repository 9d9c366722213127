/* The text of a bug report that asks for a package's frame pointers to change. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

/* The @decision is to keep or to opt out. */
void ticket_render(struct strbuf *out, const struct decision *decision,
                   const struct decisions *decisions, size_t width);
