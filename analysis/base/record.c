#include "analysis/base/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/base/text.h"

static json *strings_to_json(const struct strlist *list)
{
    json *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_push(array, json_string(list->items[i]));
    return array;
}

static json *pairs_to_json(const struct strlist *list)
{
    json *object = json_object();
    for (size_t i = 0; i < list->count; i += 2)
        json_set(object, list->items[i], json_string(list->items[i + 1]));
    return object;
}

static json *numbers_to_json(const struct numbers *list)
{
    json *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_push(array, json_number(list->items[i]));
    return array;
}

static json *array_to_json(const struct record_type *type, const char *items, size_t count)
{
    json *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(array, record_to_json(type, items + i * type->size));
    return array;
}

static json *field_to_json(const struct field *field, const char *record)
{
    const void *at = record + field->offset;
    switch (field->kind) {
    case FIELD_STRING:
    case FIELD_NAME:
        return json_string(*(char *const *)at);
    case FIELD_STRINGS:
        return strings_to_json(at);
    case FIELD_PAIRS:
        return pairs_to_json(at);
    case FIELD_NUMBERS:
        return numbers_to_json(at);
    case FIELD_BOOL:
        return json_bool(*(const bool *)at);
    case FIELD_COUNT:
        return json_number((double)*(const uint64_t *)at);
    case FIELD_SEED: {
        AUTO_FREE char *digits = xasprintf("%" PRIu64, *(const uint64_t *)at);
        return json_string(digits);
    }
    case FIELD_NUMBER:
        return json_number(*(const double *)at);
    case FIELD_ENUM:
        return json_string(((const char *const *)field->detail)[*(const int *)at]);
    case FIELD_RECORD:
        return record_to_json(field->detail, at);
    case FIELD_OPTIONAL:
        return *(void *const *)at ? record_to_json(field->detail, *(void *const *)at)
                                  : json_string(NULL);
    case FIELD_ARRAY:
        return array_to_json(field->detail, *(char *const *)at,
                             *(const size_t *)(record + field->count_offset));
    }
    abort();
}

json *record_to_json(const struct record_type *type, const void *record)
{
    json *object = json_object();
    for (const struct field *field = type->fields; field->key; field++)
        json_set(object, field->key, field_to_json(field, record));
    return object;
}

static bool strings_from_json(struct strlist *list, const json *array)
{
    JSON_EACH (item, array) {
        if (!json_as_string(item))
            return false;
        strlist_add(list, json_as_string(item));
    }
    return json_is_array(array);
}

static bool pairs_from_json(struct strlist *list, const json *object)
{
    JSON_EACH (item, object) {
        if (!json_key(item) || !json_as_string(item))
            return false;
        STRLIST_ADD(list, json_key(item), json_as_string(item));
    }
    return json_is_object(object);
}

static bool numbers_from_json(struct numbers *list, const json *array)
{
    JSON_EACH (item, array) {
        if (isnan(json_as_number(item)))
            return false;
        numbers_add(list, json_as_number(item));
    }
    return json_is_array(array);
}

static bool array_from_json(const struct record_type *type, char **items, size_t *count,
                            const json *array, struct error *err)
{
    JSON_EACH (item, array) {
        *items = array_grow(*items, *count, type->size);
        if (!record_from_json(type, *items + (*count)++ * type->size, item, err))
            return false;
    }
    return json_is_array(array) || error_set(err, "expected a list");
}

static bool field_from_json(const struct field *field, char *record, const json *value,
                            struct error *err)
{
    void *at = record + field->offset;
    const char *text = json_as_string(value);
    double number = json_as_number(value);
    switch (field->kind) {
    case FIELD_STRING:
    case FIELD_NAME:
        *(char **)at = xstrdup(text);
        return text || error_set(err, "expected a string");
    case FIELD_STRINGS:
        return strings_from_json(at, value) || error_set(err, "expected a list of strings");
    case FIELD_PAIRS:
        return pairs_from_json(at, value) || error_set(err, "expected an object of strings");
    case FIELD_NUMBERS:
        return numbers_from_json(at, value) || error_set(err, "expected a list of numbers");
    case FIELD_BOOL:
        *(bool *)at = json_is_true(value);
        return json_is_bool(value) || error_set(err, "expected true or false");
    case FIELD_COUNT:
        if (!(number >= 0 && number <= 0x1p53 && number == floor(number)))
            return error_set(err, "expected a count");
        *(uint64_t *)at = (uint64_t)number;
        return true;
    case FIELD_SEED:
        return (text && quantity_count(text, at)) || error_set(err, "expected a string of digits");
    case FIELD_NUMBER:
        *(double *)at = number;
        return !isnan(number) || json_is_null(value) || error_set(err, "expected a number");
    case FIELD_ENUM:
        if (text_index(text, field->detail) < 0)
            return error_set(err, "unknown value");
        *(int *)at = text_index(text, field->detail);
        return true;
    case FIELD_RECORD:
        return record_from_json(field->detail, at, value, err);
    case FIELD_OPTIONAL:
        *(void **)at = xcalloc(1, ((const struct record_type *)field->detail)->size);
        return record_from_json(field->detail, *(void **)at, value, err);
    case FIELD_ARRAY:
        return array_from_json(field->detail, at, (size_t *)(record + field->count_offset), value,
                               err);
    }
    abort();
}

bool record_from_json(const struct record_type *type, void *record, const json *object,
                      struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, "expected an object");
    for (const struct field *field = type->fields; field->key; field++) {
        const json *value = json_get(object, field->key);
        if (json_is_null(value) && field->kind != FIELD_NAME && field->kind != FIELD_NUMBER)
            continue;
        if (!field_from_json(field, record, value, err))
            return error_context(err, "%s", field->key);
    }
    return true;
}

char *record_print(const struct record_type *type, const void *record, bool indented)
{
    AUTO_JSON json *object = record_to_json(type, record);
    return json_print_exact(object, indented);
}

bool record_parse(const struct record_type *type, void *record, const char *text, struct error *err)
{
    AUTO_JSON json *object = NULL;
    return json_parse_within(text, RECORD_TREE_MIB, &object, err) &&
           record_from_json(type, record, object, err);
}

bool record_load_with_json(const struct record_type *type, void *record, json **stored,
                           void (*prepare)(json *stored), const char *path, struct error *err)
{
    AUTO(strbuf) text = {0};
    if (!file_read_limited(path, RECORD_FILE_MIB, &text, err))
        return false;
    if (!json_parse_within(strbuf_text(&text), RECORD_TREE_MIB, stored, err))
        return error_context(err, "%s", path);
    if (prepare)
        prepare(*stored);
    return record_from_json(type, record, *stored, err) || error_context(err, "%s", path);
}

bool record_load(const struct record_type *type, void *record, const char *path, struct error *err)
{
    AUTO_JSON json *stored = NULL;
    return record_load_with_json(type, record, &stored, NULL, path, err);
}

void record_copy(const struct record_type *type, void *to, const void *from)
{
    AUTO_FREE char *text = record_print(type, from, false);
    struct error impossible;
    record_release(type, to);
    if (!record_parse(type, to, text, &impossible))
        abort();
}

void record_release(const struct record_type *type, void *record)
{
    for (const struct field *field = type->fields; field->key; field++) {
        void *at = (char *)record + field->offset;
        if (field->kind == FIELD_STRING || field->kind == FIELD_NAME) {
            free(*(char **)at);
        } else if (field->kind == FIELD_STRINGS || field->kind == FIELD_PAIRS) {
            strlist_release(at);
        } else if (field->kind == FIELD_NUMBERS) {
            numbers_release(at);
        } else if (field->kind == FIELD_RECORD) {
            record_release(field->detail, at);
        } else if (field->kind == FIELD_OPTIONAL && *(void **)at) {
            record_release(field->detail, *(void **)at);
            free(*(void **)at);
        } else if (field->kind == FIELD_ARRAY) {
            const struct record_type *element = field->detail;
            size_t count = *(size_t *)((char *)record + field->count_offset);
            for (size_t i = 0; i < count; i++)
                record_release(element, *(char **)at + i * element->size);
            free(*(char **)at);
        }
    }
    memset(record, 0, type->size);
}
