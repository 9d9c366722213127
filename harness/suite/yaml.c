#include "harness/suite/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/json.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/process/env.h"

/* A value weighs its text, and NODE_WEIGHT bytes more. */
enum { MAX_FILE_MIB = 16, MAX_DEPTH = 64, MAX_WEIGHT_MIB = 64, NODE_WEIGHT = 64 };

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct document *document;
    const char *source;
    struct index anchors; /* into the nodes; finished ones only, which rules out cycles */
};

bool document_locate(const struct document *document, size_t line, struct error *err)
{
    return error_context(err, "%s:%zu", document->path, line);
}

static const char *advice_for(const struct yaml_reader *reader)
{
    const char *line = reader->source;
    for (size_t i = 0; *line && i < reader->parser.problem_mark.line; i++) {
        line = strchrnul(line, '\n');
        line += *line == '\n';
    }
    if (reader->parser.error == YAML_READER_ERROR)
        return "save the file as UTF-8 text";
    if (text_starts_with(line, "```"))
        return "remove the Markdown fence";
    if (strstr(reader->source, ":\xc2\xa0") || strstr(reader->source, "\n\xc2\xa0"))
        return "the file holds no-break spaces, as text from a web page does: retype them";
    if (line[strspn(line, " ")] == '\t')
        return "the line is indented with a tab, and YAML needs spaces";
    return "check the indentation, and quote text that holds ': ' or starts with a symbol";
}

static bool advance(struct yaml_reader *reader, struct error *err)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    const char *problem = reader->parser.problem ? reader->parser.problem : "cannot be parsed";
    return document_error(reader->document, reader->parser.problem_mark.line + 1, err, "%s (%s)",
                          problem, advice_for(reader));
}

const struct yaml_node *node_get(const struct yaml_node *map, const char *key)
{
    for (size_t i = 0; map->kind == NODE_MAP && i + 1 < map->count; i += 2)
        if (text_equal(map->items[i]->text, key))
            return map->items[i + 1];
    return NULL;
}

static bool add_child(const struct yaml_reader *reader, struct yaml_node *parent,
                      struct yaml_node *child, struct error *err)
{
    *ARRAY_PUSH(parent->items, parent->count) = child;
    parent->weight += child->weight;
    return parent->weight >> 20 < MAX_WEIGHT_MIB ||
           document_error(
               reader->document, parent->line, err,
               "with its aliases written out, this takes more than %d MiB (split the file)",
               MAX_WEIGHT_MIB);
}

static bool merge(const struct yaml_reader *reader, struct yaml_node *map, struct index *keys,
                  const struct yaml_node *from, struct error *err)
{
    for (size_t m = 0; m < (from->kind == NODE_LIST ? from->count : 1); m++) {
        const struct yaml_node *other = from->kind == NODE_LIST ? from->items[m] : from;
        if (other->kind != NODE_MAP)
            return document_error(reader->document, from->line, err,
                                  "'<<' needs a map, or a list of maps, to merge");
        for (size_t i = 0; i < other->count; i += 2)
            if (index_set(keys, other->items[i]->text, 0) == NOT_INDEXED &&
                !(add_child(reader, map, other->items[i], err) &&
                  add_child(reader, map, other->items[i + 1], err)))
                return false;
    }
    return true;
}

static bool read_node(struct yaml_reader *reader, struct yaml_node **node, size_t depth,
                      struct error *err);

static bool read_map(struct yaml_reader *reader, struct yaml_node *map, size_t depth,
                     struct error *err)
{
    const struct yaml_node *inherited = NULL;
    AUTO(index) keys = {0};
    while (advance(reader, err)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !inherited || merge(reader, map, &keys, inherited, err);
        struct yaml_node *key, *value;
        if (!read_node(reader, &key, depth, err) || !advance(reader, err) ||
            !read_node(reader, &value, depth, err))
            return false;
        if (key->kind != NODE_SCALAR)
            return document_error(reader->document, key->line, err, "a key must be plain text");
        if (index_set(&keys, key->text, 0) != NOT_INDEXED)
            return document_error(reader->document, key->line, err,
                                  "duplicate key '%s' (keep one, or start a new item with '- ')",
                                  key->text);
        if (text_equal(key->text, "<<")) {
            inherited = value;
            /* It costs time even where it adds no key. */
            map->weight += value->weight;
        } else if (!add_child(reader, map, key, err) || !add_child(reader, map, value, err)) {
            return false;
        }
    }
    return false;
}

static bool read_alias(struct yaml_reader *reader, struct yaml_node **node, struct error *err)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    size_t place = index_get(&reader->anchors, name);
    if (place == NOT_INDEXED)
        return document_error(reader->document, reader->event.start_mark.line + 1, err,
                              "'*%s' names no finished anchor above it", name);
    *node = reader->document->nodes[place];
    return true;
}

static bool read_list(struct yaml_reader *reader, struct yaml_node *list, size_t depth,
                      struct error *err)
{
    while (advance(reader, err)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct yaml_node *item;
        if (!read_node(reader, &item, depth, err) || !add_child(reader, list, item, err))
            return false;
    }
    return false;
}

static bool read_content(struct yaml_reader *reader, struct yaml_node *node, size_t depth,
                         struct error *err)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_SCALAR_EVENT) {
        node->anchor = xstrdup((const char *)event->data.scalar.anchor);
        const char *text = (const char *)event->data.scalar.value;
        node->text = secrets_restore(text);
        node->weight += event->data.scalar.length;
        return strlen(text) == event->data.scalar.length ||
               document_error(reader->document, node->line, err, "text holds a NUL character");
    }
    if (depth == MAX_DEPTH)
        return document_error(reader->document, node->line, err,
                              "nested more than %d deep (is a bracket left open?)", MAX_DEPTH);
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        node->anchor = xstrdup((const char *)event->data.sequence_start.anchor);
        return read_list(reader, node, depth + 1, err);
    }
    node->kind = NODE_MAP;
    node->anchor = xstrdup((const char *)event->data.mapping_start.anchor);
    return read_map(reader, node, depth + 1, err);
}

/* Reads the node that the current event starts. */
static bool read_node(struct yaml_reader *reader, struct yaml_node **node, size_t depth,
                      struct error *err)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, err);
    struct document *document = reader->document;
    size_t place = document->node_count;
    *node = *ARRAY_PUSH(document->nodes, document->node_count) = xcalloc(1, sizeof(**node));
    (*node)->line = reader->event.start_mark.line + 1;
    (*node)->weight = NODE_WEIGHT;
    if (!read_content(reader, *node, depth, err))
        return false;
    if ((*node)->anchor)
        index_set(&reader->anchors, (*node)->anchor, place);
    return true;
}

static bool read_stream(struct yaml_reader *reader, struct error *err)
{
    struct document *document = reader->document;
    while (advance(reader, err)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return document->root || document_error(document, 1, err, "the file is empty");
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yaml_node *root;
        if (!advance(reader, err) || !read_node(reader, &root, 0, err))
            return false;
        if (text_equal(root->text, ""))
            continue;
        if (document->root)
            return document_error(document, root->line, err,
                                  "a second document (remove the '---', or use two files)");
        document->root = root;
    }
    return false;
}

/* Variables come first, since a secret is best known by the name that its user gave it. */
static void learn_secrets(const struct document *document)
{
    for (size_t n = 0; n < document->node_count; n++) {
        const struct yaml_node *map = document->nodes[n];
        for (size_t i = 0; map->kind == NODE_MAP && i + 1 < map->count; i += 2)
            if (map->items[i + 1]->text && env_name_is_valid(map->items[i]->text))
                secrets_learn_variable(map->items[i]->text, map->items[i + 1]->text);
    }
    for (size_t n = 0; n < document->node_count; n++)
        if (document->nodes[n]->text)
            secrets_learn(document->nodes[n]->text);
}

bool document_load(struct document *document, const char *path, struct error *err)
{
    document->path = xstrdup(path);
    AUTO(strbuf) text = {0};
    if (!file_read_limited(path, MAX_FILE_MIB, &text, err))
        return false;
    struct yaml_reader reader = {.document = document, .source = strbuf_text(&text)};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(err, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.source, text.length);
    bool ok = read_stream(&reader, err);
    learn_secrets(document);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    index_release(&reader.anchors);
    return ok;
}

void document_release(struct document *document)
{
    for (size_t i = 0; i < document->node_count; i++) {
        free(document->nodes[i]->text);
        free(document->nodes[i]->items);
        free(document->nodes[i]->anchor);
        free(document->nodes[i]);
    }
    free(document->nodes);
    free(document->path);
    *document = (struct document){0};
}

/* A JSON string is a YAML string too. */
void yaml_write_key(struct strbuf *out, const char *prefix, const char *value)
{
    AUTO_JSON json *string = json_string(value);
    AUTO_FREE char *line = json_print(string, false);
    strbuf_printf(out, "%s %s", prefix, line);
}
