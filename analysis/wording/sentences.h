/* Turns notes, which hold a reason code and its details, into sentences. The caller frees each. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/note.h"

/* Says what @note means. Returns NULL for NULL, and the bare code for one that it does not know. */
char *sentence_of(const struct note *note);
/* With @for_measure, takes @note as one that is marked so, whatever its own mark. */
char *sentence_for(const struct note *note, bool for_measure);
/* The first line of that sentence, cut to @width columns. @note must not be NULL. */
char *sentence_brief(const struct note *note, size_t width);
/* Words @note as a threat to the study's validity. */
char *sentence_of_threat(const struct note *note);
/* Completes "No decision is possible, because" for the reason @code. */
char *sentence_of_obstacle(const char *code);
/* Sets @key to @note's sentence and KEY_code to its code, or both to null. */
void sentence_put(json *object, const char *key, const struct note *note);

/* A sentence and all the subjects, such as workloads, of which it is true. */
struct sentence_group {
    char *sentence;
    struct strlist subjects;
    bool marked; /* for the caller's use */
};

/* Collects sentences so that each is said once, in the order in which they first came.
 * Zero-initialised is empty. */
struct sentence_groups {
    struct sentence_group *items;
    size_t count;
    struct index places;
};

/* Adds @subject to the group of @sentence, which it takes over. Returns that group. */
struct sentence_group *sentence_groups_add(struct sentence_groups *groups, char *sentence,
                                           const char *subject);
void sentence_groups_release(struct sentence_groups *groups);
