/* Structs described by a table, which is enough to write them as JSON, read them and free them.
 * A member's name is its JSON key. Unknown keys are ignored and missing ones read as zero, NULL
 * or NaN, so that a format can gain fields. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"

/* The limits on the size of a stored file, and on the memory that its parsed JSON takes. */
enum { RECORD_FILE_MIB = 256, RECORD_TREE_MIB = 768 };

enum field_kind {
    FIELD_STRING,  /* char *, may be NULL */
    FIELD_NAME,    /* char *, must be present */
    FIELD_STRINGS, /* struct strlist */
    FIELD_PAIRS,   /* struct strlist of name, value, name, value...; an object in JSON */
    FIELD_NUMBERS, /* struct numbers */
    FIELD_BOOL,
    FIELD_COUNT,    /* uint64_t below 2^53 */
    FIELD_SEED,     /* uint64_t, as a string so that no reader rounds it */
    FIELD_NUMBER,   /* double; NaN is null */
    FIELD_ENUM,     /* an enum, by name */
    FIELD_RECORD,   /* a nested struct */
    FIELD_OPTIONAL, /* a pointer to one struct, or NULL */
    FIELD_ARRAY,    /* a pointer to structs, and a size_t */
};

struct field {
    const char *key;
    enum field_kind kind;
    size_t offset;
    const void *detail; /* an enum's NULL-terminated names, or a nested struct's type */
    size_t count_offset;
};

struct record_type {
    size_t size;
    const struct field *fields; /* ends with a NULL key */
};

/* clang-format off */
#define FIELD(type, member, kind) {#member, FIELD_##kind, offsetof(struct type, member), NULL, 0}
#define FIELD_OF(type, member, kind, detail) \
    {#member, FIELD_##kind, offsetof(struct type, member), (detail), 0}
#define FIELD_AS(key, type, member, kind, detail) \
    {(key), FIELD_##kind, offsetof(struct type, member), (detail), 0}
#define FIELD_LIST(type, member, count, element) \
    {#member, FIELD_ARRAY, offsetof(struct type, member), (element), offsetof(struct type, count)}
#define RECORD_TYPE(type, ...) {sizeof(struct type), (const struct field[]){__VA_ARGS__, {0}}}
/* clang-format on */

json *record_to_json(const struct record_type *type, const void *record);
/* @record starts zeroed, and needs record_release() even after a failure. */
bool record_from_json(const struct record_type *type, void *record, const json *object,
                      struct error *err);
/* Its JSON text. That keeps bytes that are not UTF-8, so it is for what only fpab reads. */
char *record_print(const struct record_type *type, const void *record, bool indented);
bool record_parse(const struct record_type *type, void *record, const char *text,
                  struct error *err);
bool record_load(const struct record_type *type, void *record, const char *path, struct error *err);
/* Like record_load(), but also sets *@stored to the parsed JSON, which the caller frees even after
 * a failure. Unless @prepare is NULL, it may change that JSON before the record is filled. */
bool record_load_with_json(const struct record_type *type, void *record, json **stored,
                           void (*prepare)(json *stored), const char *path, struct error *err);
/* Replaces @to with a deep copy of @from. */
void record_copy(const struct record_type *type, void *to, const void *from);
/* Frees what the table describes, and zeroes the struct. */
void record_release(const struct record_type *type, void *record);
