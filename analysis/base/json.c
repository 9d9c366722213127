#include "analysis/base/json.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

enum { VALUE_WEIGHT = 80, KEY_WEIGHT = 64, OBJECT_WEIGHT = 512 };

json *json_object(void)
{
    return cJSON_CreateObject();
}

json *json_array(void)
{
    return cJSON_CreateArray();
}

json *json_string(const char *text)
{
    return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

void json_change_string(json *value, const char *text)
{
    if (!cJSON_SetValuestring(value, text))
        abort();
}

json *json_number(double number)
{
    if (!isfinite(number))
        return cJSON_CreateNull();
    char text[32];
    /* Most numbers are counts, for which this gives the same text several times sooner. */
    if (!signbit(number) && number < 1e15 && number == floor(number)) {
        snprintf(text, sizeof(text), "%lld", (long long)number);
        return cJSON_CreateRaw(text);
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    return cJSON_CreateRaw(text);
}

json *json_bool(bool value)
{
    return cJSON_CreateBool(value);
}

json *json_set(json *object, const char *key, json *value)
{
    cJSON_AddItemToObject(object, key, value);
    return value;
}

void json_replace(json *object, const char *key, json *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    json_set(object, key, value);
}

json *json_push(json *array, json *value)
{
    cJSON_AddItemToArray(array, value);
    return value;
}

char *json_print_exact(const json *value, bool indented)
{
    AUTO_FREE char *text = indented ? cJSON_Print(value) : cJSON_PrintUnformatted(value);
    if (!text)
        abort();
    return xasprintf("%s\n", text);
}

char *json_print(const json *value, bool indented)
{
    AUTO_FREE char *text = json_print_exact(value, indented);
    return text_valid_utf8(text);
}

void json_render(struct strbuf *out, const json *value)
{
    AUTO_FREE char *text = json_print(value, true);
    strbuf_puts(out, text);
}

void json_free_at(json **value)
{
    cJSON_Delete(*value);
}

/* What cJSON will allocate, and a reader for each object. It builds the whole tree first. */
static size_t weigh(const char *text)
{
    size_t weight = 0;
    for (bool quoted = false; *text; text++) {
        if (quoted && text[0] == '\\' && text[1])
            text++;
        else if (*text == '"')
            quoted = !quoted;
        else if (!quoted && (*text == ',' || *text == '[' || *text == ':'))
            weight += *text == ':' ? KEY_WEIGHT : VALUE_WEIGHT;
        else if (!quoted && *text == '{')
            weight += OBJECT_WEIGHT;
    }
    return weight;
}

bool json_parse_within(const char *text, size_t max_mib, json **value, struct error *err)
{
    if (strlen(text) > (max_mib << 20) / OBJECT_WEIGHT && weigh(text) > max_mib << 20)
        return error_set(err,
                         "its JSON has so many values that it needs more than %zu MiB (is it the "
                         "right file? If so, split it)",
                         max_mib);
    const char *end = text;
    *value = cJSON_ParseWithOpts(text, &end, true);
    return *value || error_set(err, "not valid JSON at byte %td", end - text);
}

bool json_parse(const char *text, json **value, struct error *err)
{
    return json_parse_within(text, JSON_MIB, value, err);
}

const json *json_get(const json *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const json *json_first(const json *parent)
{
    return parent ? parent->child : NULL;
}

const json *json_next(const json *item)
{
    return item ? item->next : NULL;
}

const char *json_key(const json *item)
{
    return item ? item->string : NULL;
}

const char *json_as_string(const json *value)
{
    return cJSON_GetStringValue(value);
}

double json_as_number(const json *value)
{
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) ? value->valuedouble : NAN;
}

bool json_is_null(const json *value)
{
    return !value || cJSON_IsNull(value);
}

bool json_is_true(const json *value)
{
    return cJSON_IsTrue(value);
}

bool json_is_bool(const json *value)
{
    return cJSON_IsBool(value);
}

bool json_is_array(const json *value)
{
    return cJSON_IsArray(value);
}

bool json_is_object(const json *value)
{
    return cJSON_IsObject(value);
}

bool json_parse_lenient(const char *text, json **value, struct error *err)
{
    static const char *const words[] = {"-Infinity", "Infinity", "-NaN", "NaN"};
    AUTO(strbuf) strict = {0};
    for (bool quoted = false; *text;) {
        const char *rest = NULL;
        for (size_t i = 0; i < COUNT_OF(words) && !quoted && !rest; i++)
            rest = text_after(text, words[i]);
        size_t length = quoted && text[0] == '\\' && text[1] ? 2 : 1;
        quoted ^= *text == '"';
        strbuf_add(&strict, rest ? "null" : text, rest ? strlen("null") : length);
        text = rest ? rest : text + length;
    }
    return json_parse(strbuf_text(&strict), value, err);
}
