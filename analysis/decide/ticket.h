/* The ticket of a decision: plain text for a bug tracker, which says what is asked of a package, on
 * what evidence, and how the reader can repeat the measurement. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

/* The distributions whose packaging it knows. NULL ends the list. */
extern const char *const ticket_distro_names[];

/* What all tickets of one call of `fpab decide` share. It owns nothing. */
struct ticket_context {
    const struct decisions *decisions;
    const struct strlist *dirs; /* the studies, or the folders of them, as the user named them */
    const char *study_dir;      /* the folder of the only study; unused if there are several */
    const char *policy_file;    /* as --policy named it, or NULL */
    const char *distro;         /* one of ticket_distro_names, or NULL for the one of each study */
};

/* The ticket of any @decision. Its first line is the title. The caller frees it. */
char *ticket_text(const struct decision *decision, const struct ticket_context *context);
/* The command line that prints the tickets. The caller frees it. */
char *ticket_command(const struct ticket_context *context);
