#include "analysis/base/json_stream.h"

#include <assert.h>
#include <string.h>

/* Adds the text of @value without its last newline, and starts its other lines with @indent. */
static void add_value(struct json_stream *stream, const json *value, const char *indent)
{
    AUTO_FREE char *text = json_print(value, true);
    const char *line = text, *end;
    for (; (end = strchr(line, '\n'))[1]; line = end + 1) {
        strbuf_add(stream->out, line, (size_t)(end + 1 - line));
        strbuf_puts(stream->out, indent);
    }
    strbuf_add(stream->out, line, (size_t)(end - line));
    strbuf_drain(stream->out, stream->drain);
}

static void end_list(struct json_stream *stream)
{
    strbuf_puts(stream->out, stream->in_list ? "]" : "");
    stream->in_list = false;
}

static void add_key(struct json_stream *stream, const char *key)
{
    AUTO_JSON json *quoted = json_string(key);
    end_list(stream);
    strbuf_puts(stream->out, stream->members++ ? ",\n\t" : "{\n\t");
    add_value(stream, quoted, "");
    strbuf_puts(stream->out, ":\t");
}

void json_stream_set(struct json_stream *stream, const char *key, json *value)
{
    add_key(stream, key);
    add_value(stream, value, "\t");
    json_free_at(&value);
}

void json_stream_merge(struct json_stream *stream, json *object)
{
    JSON_EACH (member, object) {
        add_key(stream, json_key(member));
        add_value(stream, member, "\t");
    }
    json_free_at(&object);
}

void json_stream_list(struct json_stream *stream, const char *key)
{
    add_key(stream, key);
    strbuf_putc(stream->out, '[');
    stream->in_list = true;
    stream->items = 0;
}

void json_stream_push(struct json_stream *stream, json *item)
{
    assert(stream->in_list);
    strbuf_puts(stream->out, stream->items++ ? ", " : "");
    add_value(stream, item, "\t\t");
    json_free_at(&item);
}

void json_stream_end(struct json_stream *stream)
{
    end_list(stream);
    strbuf_puts(stream->out, stream->members ? "\n}\n" : "{\n}\n");
}
