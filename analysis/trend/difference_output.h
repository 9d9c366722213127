/* The output of `fpab diff`, and the agreement that `fpab replicate` prints. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/difference.h"

/* @names holds what to call the two sets of studies that were compared. */
void difference_text(struct strbuf *out, const struct difference *difference,
                     const char *const *names, size_t width);
void difference_json(struct strbuf *out, const struct difference *difference);
/* Says whether a replicate agrees with the study @name; @difference goes from that study to the
 * replicate. The study is part of @evidence, whose ranges for another processor are shown too.
 * @missed holds sentences on what else the replicate could not reproduce. */
void difference_agreement(struct strbuf *out, const struct difference *difference, const char *name,
                          const struct findings *evidence, const struct strlist *missed,
                          size_t width);
