/* The two kinds of block of which a ticket is made, and its longer parts. Only the files that write
 * a ticket include this. */
#pragma once

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/decide/ticket_context.h"
#include "analysis/render/table.h"

enum { TICKET_WIDTH = 78 };

/* Appends a blank line, and the @owned text as one paragraph. */
static inline void ticket_say(struct strbuf *out, char *owned)
{
    AUTO_FREE char *text = owned;
    AUTO_FREE char *one_line = text_replace(text, "\n", " ");
    strbuf_putc(out, '\n');
    paragraph_render(out, "", one_line, TICKET_WIDTH);
}

/* Appends a blank line, and the @lines indented and never wrapped. */
static inline void ticket_quote(struct strbuf *out, const char *lines)
{
    AUTO_FREE char *printable = text_chomp(text_printable(lines));
    AUTO_FREE char *indented = text_replace(printable, "\n", "\n    ");
    strbuf_printf(out, "\n    %s\n", indented);
}

/* Appends the commands of all workloads of the package. */
void ticket_add_commands(struct strbuf *out, const struct decision *decision,
                         const struct repeat_studies *studies, const struct findings *findings);
/* Appends the files that the commands read, and the commands with which a reader repeats them. */
void ticket_add_repeat(struct strbuf *out, const struct decision *decision,
                       const struct repeat_studies *studies, const struct ticket_context *context);
/* "fpab decide", with the user's studies and options, and then the words @more. With @for_others,
 * it does not show where the user's home folder is. The caller frees it. */
char *ticket_decide_command(const struct ticket_context *context, const struct strlist *more,
                            bool for_others);
