/* The output of `fpab decide`. */
#pragma once

#include "analysis/audit/saved.h"
#include "analysis/decide/decisions.h"
#include "analysis/render/sections.h"

/* The @audits say whose stacks an opt-out would break. @dir is the folder of the study or studies,
 * which the suggested commands name. */
void decision_output_text(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir, size_t width);
void decision_output_json(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir);
/* Appends the count of each decision, the policy, and tables of the packages in the order of
 * @ranked. With @brief, as for a pull request, only the first packages and processors are shown. */
void decisions_show(struct sections *sections, const struct decisions *decisions,
                    const struct decision *ranked, bool brief);
