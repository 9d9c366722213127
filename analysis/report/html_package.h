/* One package's part of the evidence page. */
#pragma once

#include "analysis/decide/decisions.h"

/* With @compact, as for a large study, it starts folded, plots fewer pairs and has no flame graphs.
 */
void html_package(struct strbuf *out, const struct decisions *decisions,
                  const struct decision *decision, const struct strlist *processors, bool compact);
