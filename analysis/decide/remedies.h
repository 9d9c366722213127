/* What to do about each reason for which a package can be undecided. advice.h turns that into
 * commands. */
#pragma once

#include "analysis/decide/decisions.h"

enum action {
    ACTION_NONE,    /* no measurement can help */
    ACTION_ADD,     /* the evidence is sound, and more of it is needed */
    ACTION_RESUME,  /* go on with the study, or else measure again */
    ACTION_AGAIN,   /* measure again, in place of the study that has the flaw */
    ACTION_REPLACE, /* measure in another way, in place of all studies */
    ACTION_EDIT,    /* the same, once the user has changed the suite */
};

struct remedy_entry {
    const char *code;  /* NULL ends the table */
    const char *brief; /* the reason in a few words, for a row */
    enum action action;
    /* A sentence on what the user must do before measuring, or NULL. With ACTION_NONE, it says what
     * to do instead. */
    const char *first;
    const char *options; /* of `fpab replicate`, to measure in another way; or NULL */
};

extern const struct remedy_entry remedy_entries[];

/* The entry for an undecided @decision. A code that has no entry goes by its obstacle's. */
const struct remedy_entry *remedy_entry_of(const struct decision *decision,
                                           const struct decisions *decisions);
/* The reason code to show for any @decision. Whatever else is wrong with a study of commands or of
 * imported samples, the reason is that fpab did not build its sides. */
const char *remedy_reason_code(const struct decision *decision, const struct decisions *decisions);
