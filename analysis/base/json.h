/* JSON trees. The only user of cJSON; unlike it, numbers survive a round trip, what is
 * printed is UTF-8, keys are case-sensitive and trailing junk is an error. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"

typedef struct cJSON json;

#define AUTO_JSON __attribute__((cleanup(json_free_at)))
#define JSON_EACH(item, parent)                                                                    \
    for (const json *(item) = json_first(parent); (item); (item) = json_next(item))

json *json_object(void);
json *json_array(void);
/* NULL becomes null. */
json *json_string(const char *text);
/* NaN and infinities become null. */
json *json_number(double number);
json *json_bool(bool value);
/* Both take @value over, and return it. */
json *json_set(json *object, const char *key, json *value);
json *json_push(json *array, json *value);
/* Like json_set(), but first removes any value that @object has under @key. */
void json_replace(json *object, const char *key, json *value);
/* Changes the text of the string @value. */
void json_change_string(json *value, const char *text);
/* The text of @value, which the caller frees. It ends in a newline, and has '?' for each byte that
 * is not UTF-8. */
char *json_print(const json *value, bool indented);
/* Like json_print(), but keeps every byte, so it is for what only fpab reads. */
char *json_print_exact(const json *value, bool indented);
/* Appends the indented text of @value to @out. */
void json_render(struct strbuf *out, const json *value);
void json_free_at(json **value);

/* Sets *@value to the tree of @text. Fails at once if that would take more than @max_mib. */
bool json_parse_within(const char *text, size_t max_mib, json **value, struct error *err);
/* json_parse() is json_parse_within() with this limit. */
enum { JSON_MIB = 192 };
bool json_parse(const char *text, json **value, struct error *err);
/* Like json_parse(), but takes the bare NaN and Infinity of Google Benchmark and Python as null. */
bool json_parse_lenient(const char *text, json **value, struct error *err);
/* The accessors below accept NULL and values of the wrong type, and then give NULL, NaN or false.
 * Only json_is_null() is true of NULL. */
const json *json_get(const json *object, const char *key);
const json *json_first(const json *parent);
const json *json_next(const json *item);
const char *json_key(const json *item);
const char *json_as_string(const json *value);
/* NaN unless it is a finite number. */
double json_as_number(const json *value);
bool json_is_null(const json *value);
bool json_is_true(const json *value);
bool json_is_bool(const json *value);
bool json_is_array(const json *value);
bool json_is_object(const json *value);
