/* The output of `fpab diff`, and the agreement that `fpab replicate` prints. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/difference.h"

/* The @names are those of the two bodies. */
void difference_text(struct strbuf *out, const struct difference *difference,
                     const char *const *names, size_t width);
void difference_json(struct strbuf *out, const struct difference *difference);
/* From the study @name to its replicate. The study is part of @evidence, whose ranges for another
 * processor are shown too. What else was @missed is said with what the replicate differs in. */
void difference_agreement(struct strbuf *out, const struct difference *difference, const char *name,
                          const struct findings *evidence, const struct strlist *missed,
                          size_t width);
