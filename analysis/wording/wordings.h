/* The words for each reason code, as tables that end in zeros. */
#pragma once

/* In a text, {NAME} is that detail and {cause} is the cause's sentence. What stands in [brackets]
 * is left out unless the note has the detail in it. */
struct wording {
    const char *code;
    const char *text;
};

struct wording_group {
    const char *title;
    const struct wording *wordings;
};

extern const struct wording_group sentence_wordings[];
/* Some codes again: as threats to a study's validity, and as what prevents a decision. */
extern const struct wording threat_wordings[], obstacle_wordings[];
