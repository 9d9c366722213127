/* Call trees as flame graphs and as folded stacks. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/study/profile.h"

/* An SVG element that stands alone and has no script. It leaves out frames under @min_pct. */
void flame_svg(struct strbuf *out, const struct profile *profile, const struct call_tree *tree,
               const char *title, double min_pct);
/* "outer;inner COUNT" for each stack. */
void flame_folded(struct strbuf *out, const struct profile *profile, const struct call_tree *tree);
