#include "harness/suite/keys.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/study/study.h"
#include "harness/process/env.h"
#include "harness/tool/words.h"

enum { MAX_VARIABLES = 500 };

static bool unknown_key(const struct key *keys, const char *what, const struct value *map,
                        const struct yaml_node *key, struct error *err)
{
    if (isdigit((unsigned char)*key->text))
        return document_error(
            map->document, key->line, err,
            "'%s' is no key (a comma ends a value in {braces}, and the decimal mark is a point)",
            key->text);
    AUTO(strlist) known = {0};
    for (; keys->name; keys++)
        strlist_add(&known, keys->name);
    AUTO_FREE char *hint = text_suggest(key->text, &known);
    return document_error(map->document, key->line, err, "unknown key '%s' in %s (%s)", key->text,
                          what, hint);
}

bool keys_read(void *object, const struct key *keys, const char *what, const struct value *map,
               struct error *err)
{
    if (map->node->kind != NODE_MAP)
        return value_error(map, err, "%s must be a map of keys, such as '%s: ...'", what,
                           keys->name);
    for (size_t i = 0; i < map->node->count; i += 2) {
        const struct yaml_node *name = map->node->items[i];
        const struct key *key = keys;
        while (key->name && !text_equal(key->name, name->text))
            key++;
        if (!key->name && text_starts_with(name->text, "x-"))
            continue;
        if (!key->name)
            return unknown_key(keys, what, map, name, err);
        struct value value = {map->document, key->name, map->node->items[i + 1]};
        if (key->read && !key->read((char *)object + key->offset, &value, err))
            return false;
    }
    for (const struct key *key = keys; key->name; key++)
        if (key->example && !node_get(map->node, key->name))
            return value_error(map, err, "%s needs '%s' (as in '%s: %s')", what, key->name,
                               key->name, key->example);
    return true;
}

static bool expect_text(const struct value *value, struct error *err)
{
    if (value->node->kind != NODE_SCALAR)
        return value_error(value, err,
                           "'%s' must be text, not a %s (quote it, or write several "
                           "lines after '%s: |')",
                           value->key, value->node->kind == NODE_LIST ? "list" : "map", value->key);
    const char *text = value->node->text;
    return text[strspn(text, " \t\n")] ||
           value_error(value, err, "'%s' is empty (give it a value, or remove it)", value->key);
}

bool value_text(void *into, const struct value *value, struct error *err)
{
    if (!expect_text(value, err))
        return false;
    string_replace(into, text_chomp(xstrdup(value->node->text)));
    return true;
}

bool value_name(void *into, const struct value *value, struct error *err)
{
    return value_text(into, value, err) &&
           (study_name_is_valid(*(char **)into) ||
            value_error(value, err,
                        "'%s' cannot be a name (use up to 100 bytes, with no '/', "
                        "control character or leading '.')",
                        value->node->text));
}

bool value_choice(int *index, const char *const *names, const struct value *value,
                  struct error *err)
{
    if (!expect_text(value, err))
        return false;
    for (*index = 0; names[*index]; (*index)++)
        if (strcasecmp(names[*index], value->node->text) == 0)
            return true;
    AUTO(strlist) known = {0};
    strlist_add_all(&known, names);
    AUTO_FREE char *hint = text_suggest(value->node->text, &known);
    return value_error(value, err, "'%s' cannot be '%s' (%s)", value->key, value->node->text, hint);
}

bool value_bool(void *into, const struct value *value, struct error *err)
{
    static const char *const names[] = {"false", "true", "no", "yes", "off", "on", NULL};
    static const bool meanings[] = {false, true, false, true, false, true};
    int index;
    if (!value_choice(&index, names, value, err))
        return false;
    *(bool *)into = meanings[index];
    return true;
}

bool value_count(void *into, const struct value *value, struct error *err)
{
    uint64_t *count = into;
    return expect_text(value, err) &&
           ((quantity_count(value->node->text, count) && *count >= 1 && *count <= 1000000) ||
            value_error(value, err, "'%s' must be a whole number from 1 to 1000000, not '%s'",
                        value->key, value->node->text));
}

bool value_seconds(void *into, const struct value *value, struct error *err)
{
    return expect_text(value, err) &&
           (quantity_seconds(value->node->text, into) ||
            value_error(value, err,
                        "'%s' must be a positive time such as 90, 1.5s or 2m, not '%s'%s",
                        value->key, value->node->text, quantity_advice(value->node->text)));
}

bool value_percent(void *into, const struct value *value, struct error *err)
{
    return expect_text(value, err) &&
           (quantity_percent(value->node->text, into) ||
            value_error(value, err,
                        "'%s' must be a positive percentage such as 2%% or 1.5, not '%s'%s",
                        value->key, value->node->text, quantity_advice(value->node->text)));
}

static bool add_flags(void *flags, const struct value *value, struct error *err)
{
    const char *text = value->node->text;
    if (!expect_text(value, err))
        return false;
    if (text[strspn(text, " \n")] != '-')
        return value_error(value, err,
                           "'%s' is not a compiler flag (in a [list], quote flags "
                           "that hold commas)",
                           text);
    if (text_equal(text, "-Wl") || text_equal(text, "-Wp") || text_equal(text, "-Wa"))
        return value_error(value, err, "a comma cut '%s,...' short (quote the flag)", text);
    return words_split(flags, text) ||
           value_error(value, err, "a quote is left open in '%s'", value->key);
}

bool value_each(void *into, value_reader *read, const struct value *value, struct error *err)
{
    if (value->node->kind != NODE_LIST)
        return read(into, value, err);
    for (size_t i = 0; i < value->node->count; i++)
        if (!read(into, &(struct value){value->document, value->key, value->node->items[i]}, err))
            return false;
    return true;
}

bool value_list(void *into, value_reader *read, const struct value *list, struct error *err)
{
    if (list->node->kind != NODE_LIST || !list->node->count)
        return value_error(list, err,
                           "'%s' must be a list of at least one item (start each with '- ')",
                           list->key);
    return value_each(into, read, list, err);
}

bool value_any_flags(void *into, const struct value *value, struct error *err)
{
    return value_each(into, add_flags, value, err);
}

bool value_flags(void *into, const struct value *value, struct error *err)
{
    const struct strlist *flags = into;
    if (!value_any_flags(into, value, err))
        return false;
    for (size_t i = 0; i < flags->count; i++)
        if (text_ends_with(flags->items[i], "-frame-pointer"))
            return value_error(value, err,
                               "the variants set the frame-pointer flags (remove it from '%s')",
                               value->key);
    return true;
}

bool value_flag_set(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, flag_set_names, value, err);
}

static bool add_words(void *into, const struct value *value, struct error *err)
{
    if (!expect_text(value, err))
        return false;
    strlist_split(into, value->node->text, " ,\t\n");
    return true;
}

bool value_words(void *into, const struct value *value, struct error *err)
{
    return value_each(into, add_words, value, err);
}

bool value_env(void *into, const struct value *value, struct error *err)
{
    if (value->node->kind != NODE_MAP)
        return value_error(value, err, "'%s' must be a map (as in '%s: {NAME: value}')", value->key,
                           value->key);
    if (value->node->count / 2 > MAX_VARIABLES)
        return value_error(value, err, "'%s' sets more than %d variables (let a script set them)",
                           value->key, MAX_VARIABLES);
    for (size_t i = 0; i < value->node->count; i += 2) {
        const struct yaml_node *name = value->node->items[i], *content = value->node->items[i + 1];
        if (!env_name_is_valid(name->text))
            return document_error(value->document, name->line, err,
                                  "'%s' cannot name a variable "
                                  "(use letters, digits and '_')",
                                  name->text);
        if (content->kind != NODE_SCALAR)
            return document_error(value->document, content->line, err,
                                  "the value of '%s' must be text (quote it)", name->text);
        env_set(into, name->text, content->text);
    }
    return true;
}
