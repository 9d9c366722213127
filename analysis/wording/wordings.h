/* The templates from which sentences.h makes a sentence for each reason code. wordings.c has the
 * codes that measuring stores, and finding_wordings.c has those that analysis gives. */
#pragma once

/* In @text, {NAME} stands for that detail of the note, and {cause} for the sentence of its cause.
 * A part in [brackets] is left out unless the note has the details in it. Tables end in zeros. */
struct wording {
    const char *code;
    const char *text;
};

struct wording_group {
    const char *title; /* for `fpab help codes` */
    const struct wording *wordings;
};

/* Every reason code is in one of these groups. */
extern const struct wording_group sentence_wordings[];
/* For the user of `fpab measure`, these take the place of the wordings with the same codes. */
extern const struct wording measure_wordings[];
/* Some codes have a second wording: as a threat to validity, or as what prevents a decision. */
extern const struct wording threat_wordings[], obstacle_wordings[];
