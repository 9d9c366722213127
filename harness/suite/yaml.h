/* A YAML file as a tree with line numbers. The only user of libyaml. Aliases and merge keys are
 * resolved; duplicate keys and a second document are errors. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

struct yaml_node {
    enum node_kind kind;
    size_t line;
    char *text;               /* of a scalar; NULL for a list or a map */
    struct yaml_node **items; /* a list's items, or a map's key, value, key, value... */
    size_t count;
    char *anchor;
    size_t weight; /* about its size in bytes, counting each use of an alias */
};

struct document {
    char *path;
    struct yaml_node *root;
    struct yaml_node **nodes; /* owns them all */
    size_t node_count;
};

/* Reads the file at @path into the zeroed @document, which must be released even after a failure.
 * The filter of secrets.h learns the secrets in the file, and fills in its placeholders. */
bool document_load(struct document *document, const char *path, struct error *err);
void document_release(struct document *document);
/* Returns the value of @key, or NULL if @map lacks it or is no map. */
const struct yaml_node *node_get(const struct yaml_node *map, const char *key);
/* Adds a line to @out: the @prefix, which ends in a key and its colon, and @value in quotes. */
void yaml_write_key(struct strbuf *out, const char *prefix, const char *value);

/* Puts "FILE:LINE: " before @err's message, and returns false. */
bool document_locate(const struct document *document, size_t line, struct error *err);
/* Sets an error that starts with "FILE:LINE: ", and yields false. */
#define document_error(document, line, err, ...)                                                   \
    (error_format((err), __VA_ARGS__), document_locate((document), (line), (err)), error_false())
