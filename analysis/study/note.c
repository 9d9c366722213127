#include "analysis/study/note.h"

#include <stdarg.h>
#include <stdlib.h>

#include "analysis/base/text.h"

const struct record_type note_type =
    RECORD_TYPE(note, FIELD(note, code, NAME), FIELD(note, details, PAIRS),
                FIELD_OF(note, cause, OPTIONAL, &note_type), FIELD(note, wording, STRING));

struct note *note_new(const char *const *code_and_details)
{
    struct note *note = xcalloc(1, sizeof(*note));
    note->code = xstrdup(code_and_details[0]);
    for (const char *const *detail = code_and_details + 1; *detail; detail += 2)
        if (detail[1])
            STRLIST_ADD(&note->details, detail[0], detail[1]);
    return note;
}

struct note *note_with(struct note *note, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strlist_add(&note->details, name);
    strlist_take(&note->details, xvasprintf(format, args));
    va_end(args);
    return note;
}

struct note *note_because(struct note *note, struct note *cause)
{
    note_replace(&note->cause, cause);
    return note;
}

void note_set_error(struct error *err, struct note *owned)
{
    error_format(err, "%s", owned->code);
    err->note = owned;
}

struct note *note_copy(const struct note *note)
{
    if (!note)
        return NULL;
    struct note *copy = NOTE(note->code);
    strlist_extend(&copy->details, &note->details);
    copy->cause = note_copy(note->cause);
    copy->for_measure = note->for_measure;
    copy->wording = xstrdup(note->wording);
    return copy;
}

const char *note_code(const struct note *note)
{
    return note ? note->code : NULL;
}

bool note_is(const struct note *note, const char *code)
{
    return note && text_equal(note->code, code);
}

bool note_equal(const struct note *a, const struct note *b)
{
    if (!a || !b)
        return a == b;
    return text_equal(a->code, b->code) && strlist_equal(&a->details, &b->details) &&
           text_equal(a->wording, b->wording) && note_equal(a->cause, b->cause);
}

void note_replace(struct note **slot, struct note *owned)
{
    if (*slot)
        record_release(&note_type, *slot);
    free(*slot);
    *slot = owned;
}

void note_free_at(struct note **note)
{
    note_replace(note, NULL);
}

const char *note_detail(const struct note *note, const char *name)
{
    for (size_t i = 0; i < note->details.count; i += 2)
        if (text_equal(note->details.items[i], name))
            return note->details.items[i + 1];
    return NULL;
}

void notes_append(struct notes *notes, struct note *owned)
{
    *ARRAY_PUSH(notes->items, notes->count) = *owned;
    free(owned);
}

void notes_add(struct notes *notes, struct note *owned)
{
    for (size_t i = 0; i < notes->count; i++)
        if (note_equal(&notes->items[i], owned))
            note_free_at(&owned);
    if (owned)
        notes_append(notes, owned);
}

void notes_add_copies(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        notes_add(notes, note_copy(&more->items[i]));
}

const struct note *notes_find(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++)
        if (note_is(&notes->items[i], code))
            return &notes->items[i];
    return NULL;
}

void notes_release(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        record_release(&note_type, &notes->items[i]);
    free(notes->items);
    *notes = (struct notes){0};
}
