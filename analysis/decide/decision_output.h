/* The output of `fpab decide`. */
#pragma once

#include "analysis/audit/saved.h"
#include "analysis/decide/advice.h"
#include "analysis/decide/ticket.h"
#include "analysis/render/sections.h"

/* Both show the decisions of @call. The @audits say whose stacks an opt-out would break. @locate
 * fits the suggested commands to this machine: see struct advice_context. */
void decision_output_text(struct strbuf *out, const struct ticket_context *call,
                          const struct saved_audits *audits, study_locator *locate, size_t width);
void decision_output_json(struct strbuf *out, const struct ticket_context *call,
                          const struct saved_audits *audits, study_locator *locate);
/* Appends the count of each decision, the policy, and tables of the packages in the order of
 * @ranked. With @brief, as for a pull request, only the first packages and processors are shown. */
void decisions_show(struct sections *sections, const struct decisions *decisions,
                    const struct decision *ranked, bool brief);
/* Appends the words and the commands of @advice, if it has any, at a @depth of 0 or 1. */
void advice_show(struct sections *sections, const struct advice *advice, int depth);
