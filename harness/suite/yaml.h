/* A YAML file as a tree with line numbers. The only user of libyaml. Aliases and merge keys are
 * resolved; duplicate keys and a second document are errors. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    size_t line;
    char *text;          /* of a scalar */
    struct node **items; /* of a map: key, value, key, value... */
    size_t count;
    char *anchor;
    size_t weight; /* about its size in bytes, counting each use of an alias */
};

struct document {
    char *path;
    struct node *root;
    struct node **nodes; /* owns them all */
    size_t node_count;
};

/* @document starts zeroed, and needs document_release() even after a failure. The filter of
 * secrets.h learns its secrets, and fills in its placeholders. */
bool document_load(struct document *document, const char *path, struct error *err);
void document_release(struct document *document);
const struct node *node_get(const struct node *map, const char *key);
/* Adds a line of @lead, which ends in a key and its colon, and @value in quotes. */
void yaml_write_key(struct strbuf *out, const char *lead, const char *value);

/* Puts "FILE:LINE: " before @err's message, and returns false. */
bool document_locate(const struct document *document, size_t line, struct error *err);
#define document_error(document, line, err, ...)                                                   \
    (error_format((err), __VA_ARGS__), document_locate((document), (line), (err)), error_false())
