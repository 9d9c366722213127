/* The ticket of a decision: plain text for a bug tracker, which says what is asked of a package, on
 * what evidence, and how the reader can repeat the measurement. Its width is fixed, and what is to
 * be copied is indented, so that it also reads well where it is taken as Markdown. */
#pragma once

#include "analysis/decide/advice.h"
#include "analysis/decide/ticket_context.h"

/* Stands between two tickets. */
#define TICKET_RULE "=============================================================================="

/* The ticket of any @decision. Its first line is the title. The caller frees it.
 * @for_readers is what advice_for_readers() gives, which all tickets share. */
char *ticket_text(const struct decision *decision, const struct ticket_context *context,
                  const struct advice_list *for_readers);
/* The command line that prints the tickets. The caller frees it. */
char *ticket_command(const struct ticket_context *context);
