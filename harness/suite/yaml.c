#include "harness/suite/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

enum { MAX_DEPTH = 64, MAX_KEYS = 4096, MAX_WEIGHT = 5000000 };

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct document *document;
    const char *source;
    struct node **anchored; /* finished nodes only, which rules out cycles */
    size_t anchored_count;
};

bool document_locate(const struct document *document, size_t line, struct error *err)
{
    return error_context(err, "%s:%zu", document->path, line);
}

static const char *advice_for(const struct reader *reader)
{
    const char *line = reader->source;
    for (size_t i = 0; line && i < reader->parser.problem_mark.line; i++)
        if ((line = strchr(line, '\n')))
            line++;
    if (reader->parser.error == YAML_READER_ERROR)
        return "save the file as UTF-8 text";
    if (line && text_starts_with(line, "```"))
        return "remove the Markdown fence";
    if (strstr(reader->source, ":\xc2\xa0") || strstr(reader->source, "\n\xc2\xa0"))
        return "the file holds no-break spaces, as text from a web page does: retype them";
    if (line && line[strspn(line, " ")] == '\t')
        return "the line is indented with a tab, and YAML needs spaces";
    return "check the indentation, and quote text that holds ': ' or starts with a symbol";
}

static bool advance(struct reader *reader, struct error *err)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    const char *problem = reader->parser.problem ? reader->parser.problem : "cannot be parsed";
    return document_error(reader->document, reader->parser.problem_mark.line + 1, err, "%s (%s)",
                          problem, advice_for(reader));
}

const struct node *node_get(const struct node *map, const char *key)
{
    for (size_t i = 0; map->kind == NODE_MAP && i + 1 < map->count; i += 2)
        if (text_equal(map->items[i]->text, key))
            return map->items[i + 1];
    return NULL;
}

static void adopt(struct node *parent, struct node *child)
{
    *ARRAY_PUSH(parent->items, parent->count) = child;
    parent->weight += child->weight + 1;
}

static bool merge(struct node *map, const struct node *from)
{
    for (size_t i = 0; from->kind == NODE_LIST && i < from->count; i++)
        if (from->items[i]->kind != NODE_MAP || !merge(map, from->items[i]))
            return false;
    for (size_t i = 0; from->kind == NODE_MAP && i < from->count; i += 2)
        if (!node_get(map, from->items[i]->text)) {
            adopt(map, from->items[i]);
            adopt(map, from->items[i + 1]);
        }
    return from->kind != NODE_SCALAR;
}

static bool read_node(struct reader *reader, struct node **node, size_t depth, struct error *err);

static bool read_map(struct reader *reader, struct node *map, size_t depth, struct error *err)
{
    const struct node *inherited = NULL;
    while (advance(reader, err)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !inherited || merge(map, inherited) ||
                   document_error(reader->document, inherited->line, err,
                                  "'<<' needs a map, or a list of maps, to merge");
        struct node *key, *value;
        if (!read_node(reader, &key, depth, err) || !advance(reader, err) ||
            !read_node(reader, &value, depth, err))
            return false;
        if (key->kind != NODE_SCALAR)
            return document_error(reader->document, key->line, err, "a key must be plain text");
        bool merges = text_equal(key->text, "<<");
        if (merges ? inherited != NULL : node_get(map, key->text) != NULL)
            return document_error(reader->document, key->line, err,
                                  "duplicate key '%s' (keep one, or start a new item with '- ')",
                                  key->text);
        if (map->count / 2 >= MAX_KEYS)
            return document_error(reader->document, key->line, err, "more than %d keys", MAX_KEYS);
        if (merges) {
            inherited = value;
        } else {
            adopt(map, key);
            adopt(map, value);
        }
    }
    return false;
}

static bool read_list(struct reader *reader, struct node *list, size_t depth, struct error *err)
{
    while (advance(reader, err)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct node *item;
        if (!read_node(reader, &item, depth, err))
            return false;
        adopt(list, item);
    }
    return false;
}

static bool read_alias(struct reader *reader, struct node **node, struct error *err)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchored_count; i-- > 0;)
        if (text_equal(reader->anchored[i]->anchor, name)) {
            *node = reader->anchored[i];
            return true;
        }
    return document_error(reader->document, reader->event.start_mark.line + 1, err,
                          "'*%s' names no finished anchor above it", name);
}

static bool read_content(struct reader *reader, struct node *node, size_t depth, struct error *err)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_SCALAR_EVENT) {
        node->anchor = xstrdup((const char *)event->data.scalar.anchor);
        node->text = xstrdup((const char *)event->data.scalar.value);
        return strlen(node->text) == event->data.scalar.length ||
               document_error(reader->document, node->line, err, "text holds a NUL character");
    }
    if (depth == MAX_DEPTH)
        return document_error(reader->document, node->line, err, "nested more than %d deep",
                              MAX_DEPTH);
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
static bool read_node(struct reader *reader, struct node **node, size_t depth, struct error *err)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, err);
    struct document *document = reader->document;
    *node = *ARRAY_PUSH(document->nodes, document->node_count) = xcalloc(1, sizeof(**node));
    (*node)->line = reader->event.start_mark.line + 1;
    if (!read_content(reader, *node, depth, err))
        return false;
    if ((*node)->anchor)
        *ARRAY_PUSH(reader->anchored, reader->anchored_count) = *node;
    return (*node)->weight <= MAX_WEIGHT ||
           document_error(document, (*node)->line, err, "expands to more than %d values",
                          MAX_WEIGHT);
}

static bool read_stream(struct reader *reader, struct error *err)
{
    struct document *document = reader->document;
    while (advance(reader, err)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return document->root || document_error(document, 1, err, "the file is empty");
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node *root;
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

bool document_load(struct document *document, const char *path, struct error *err)
{
    document->path = xstrdup(path);
    AUTO(strbuf) text = {0};
    if (!file_read(path, &text, err))
        return false;
    struct reader reader = {.document = document, .source = strbuf_text(&text)};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(err, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.source, text.length);
    bool ok = read_stream(&reader, err);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    free(reader.anchored);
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
