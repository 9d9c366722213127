/* The studies behind pooled findings, and the results that are in none of their figures. */
#pragma once

#include "analysis/pooled/replicates.h"
#include "analysis/render/table.h"

#define APART_HEADING "These results are no replicates of the others, and are in no figure:"

/* A row for each study. */
struct table studies_table(const struct replicates *replicates);
/* A sentence for each study and reason, up to @most and one on the rest. */
struct strlist studies_apart(const struct findings *findings, size_t most);
/* Those as text, if there are any; @all of them, or a screenful. */
void studies_render_apart(struct strbuf *out, const struct findings *findings, bool all,
                          size_t width);
/* Calls @write for each workload of each study, which must be whole. A lone one has no name. */
void studies_write_each(struct strbuf *out, const struct findings *findings,
                        void (*write)(struct strbuf *out, const struct replicate *result));
/* Sets `studies` and `apart` in @object. Those of one study are empty. */
void studies_put(json *object, const struct findings *findings);
