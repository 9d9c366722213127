/* A failure, a reason or a note, as a code with its details. Logic reads the code, and
 * analysis/wording/sentences.h puts it into words. NULL means that there is nothing to say. */
#pragma once

#include "analysis/base/record.h"

struct note {
    char *code;
    struct strlist details; /* name, value, name, value... */
    struct note *cause;     /* may be NULL */
    char *wording;          /* where a release stored a sentence in place of the details */
    /* Not stored: its reader used `fpab measure`, and needs remedies that work there. */
    bool for_measure;
};

struct notes {
    struct note *items;
    size_t count;
};

extern const struct record_type note_type;

/* In a record's table: a note, or a list of them, stored as MEMBER_note. */
/* clang-format off */
#define FIELD_NOTE(type, member) FIELD_AS(#member "_note", type, member, OPTIONAL, &note_type)
#define FIELD_NOTES(type, member) \
    {#member "_note", FIELD_ARRAY, offsetof(struct type, member) + offsetof(struct notes, items), \
     &note_type, offsetof(struct type, member) + offsetof(struct notes, count)}
/* clang-format on */

#define AUTO_NOTE __attribute__((cleanup(note_free_at)))
/* `NOTE(CODE_X, "name", value, ...)` copies its arguments, and leaves out NULL values. */
#define NOTE(...) note_new((const char *const[]){__VA_ARGS__, NULL})

struct note *note_new(const char *const *code_and_details) __attribute__((returns_nonnull));
/* Adds a detail to @note, and returns @note. */
struct note *note_with(struct note *note, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Takes @cause over as the cause of @note, and returns @note. */
struct note *note_because(struct note *note, struct note *cause);

/* Fails with a reason that the study is to store, as in `return note_fail(err, NOTE(...))`. A
 * function that does this says so in its contract, because a caller must take `err->note` over. */
#define note_fail(err, owned) (note_set_error((err), (owned)), error_false())
void note_set_error(struct error *err, struct note *owned);

/* All of these accept NULL. */
struct note *note_copy(const struct note *note);
const char *note_code(const struct note *note);
bool note_is(const struct note *note, const char *code);
bool note_equal(const struct note *a, const struct note *b);
/* Frees *@slot and stores @owned there. */
void note_replace(struct note **slot, struct note *owned);
void note_free_at(struct note **note);

/* The value of the detail @name, or NULL. */
const char *note_detail(const struct note *note, const char *name);

/* Takes @owned over. */
void notes_append(struct notes *notes, struct note *owned);
/* Like notes_append(), but drops a note that is NULL or that the list has already. */
void notes_add(struct notes *notes, struct note *owned);
void notes_add_copies(struct notes *notes, const struct notes *more);
/* The first with that @code, or NULL. */
const struct note *notes_find(const struct notes *notes, const char *code);
void notes_release(struct notes *notes);
