#include "analysis/base/strbuf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(struct strbuf *buf, size_t extra)
{
    if (buf->length + extra < buf->capacity)
        return;
    buf->capacity = 2 * (buf->length + extra) + 16;
    buf->data = xrealloc(buf->data, buf->capacity, 1);
}

void strbuf_add(struct strbuf *buf, const void *bytes, size_t length)
{
    reserve(buf, length);
    memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void strbuf_puts(struct strbuf *buf, const char *text)
{
    strbuf_add(buf, text, strlen(text));
}

void strbuf_putc(struct strbuf *buf, char byte)
{
    strbuf_add(buf, &byte, 1);
}

void strbuf_printf(struct strbuf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0)
        return;
    reserve(buf, (size_t)length);
    va_start(args, format);
    vsnprintf(buf->data + buf->length, (size_t)length + 1, format, args);
    va_end(args);
    buf->length += (size_t)length;
}

const char *strbuf_text(const struct strbuf *buf)
{
    return buf->data ? buf->data : "";
}

char *strbuf_take(struct strbuf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct strbuf){0};
    return text;
}

void strbuf_release(struct strbuf *buf)
{
    free(buf->data);
    *buf = (struct strbuf){0};
}

void strbuf_drain(struct strbuf *buf, const struct drain *drain)
{
    enum { PIECE_BYTES = 1 << 16 };
    if (!drain || buf->length < PIECE_BYTES)
        return;
    drain->take(drain->context, buf);
    buf->data[buf->length = 0] = '\0';
}
