/* The first screen of the evidence page: the answer, and the forest plot. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

/* With more packages, the page folds and shortens each. */
enum { MAX_ROOMY = 30 };

void html_summary(struct strbuf *out, const struct decisions *decisions,
                  const struct decision *ranked);
