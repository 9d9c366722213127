/* Prints a JSON object whose lists are too long to be one tree, which takes several times the
 * memory of its text. Only one item is a tree at a time. The text is the same as json_render()
 * gives. */
#pragma once

#include "analysis/base/json.h"

/* The caller sets @out, and @drain unless all the text is to stay in @out, and zeroes the rest. */
struct json_stream {
    struct strbuf *out;
    const struct drain *drain;
    size_t members;
    bool in_list;
    size_t items; /* in that list */
};

/* Each of these takes its JSON argument over, and frees it. */

/* Adds a member to the object. */
void json_stream_set(struct json_stream *stream, const char *key, json *value);
/* Adds all members of @object. */
void json_stream_merge(struct json_stream *stream, json *object);
/* Starts a member that is a list. It ends where the next member starts. */
void json_stream_list(struct json_stream *stream, const char *key);
/* Adds an item to that list. */
void json_stream_push(struct json_stream *stream, json *item);
void json_stream_end(struct json_stream *stream);
