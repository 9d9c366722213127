/* Draws the call trees of a profile as flame graphs, and writes them as folded stacks. */
#pragma once

#include "analysis/study/study.h"

/* Writes an SVG element that stands alone and has no script. It leaves out the frames that have
 * under @min_pct of the samples. */
void flame_svg(struct strbuf *out, const struct profile *profile, const struct call_tree *tree,
               const char *title, double min_pct);
/* Writes a line "outer;inner COUNT" for each stack. */
void flame_folded(struct strbuf *out, const struct profile *profile, const struct call_tree *tree);
/* Writes both as files, for every profile, side and unwinder, into the study at @dir. */
bool flames_write_files(const struct study *study, const char *dir, struct error *err);
