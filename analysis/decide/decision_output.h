/* The output of `fpab decide`. */
#pragma once

#include "analysis/audit/saved.h"
#include "analysis/decide/decisions.h"
#include "analysis/render/table.h"

/* @dir is for the commands that it suggests, as in phrase_extension(). */
void decision_output_text(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir, size_t width);
void decision_output_json(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir);
/* Adds a heading and a row for each of @count packages. */
void decision_output_table(struct table *table, const struct decisions *decisions,
                           const struct decision *items, size_t count);
