/* A growing string. Zero-initialised is empty; once anything is added, @data ends in a NUL. */
#pragma once

#include "analysis/base/mem.h"

struct strbuf {
    char *data;
    size_t length;
    size_t capacity;
};

void strbuf_add(struct strbuf *buf, const void *bytes, size_t length);
void strbuf_puts(struct strbuf *buf, const char *text);
void strbuf_putc(struct strbuf *buf, char byte);
void strbuf_printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Never NULL; valid until the next change. */
const char *strbuf_text(const struct strbuf *buf);
/* Hands the string to the caller and leaves @buf empty. */
char *strbuf_take(struct strbuf *buf);
void strbuf_release(struct strbuf *buf);

/* Where a long text goes while it is still being made, so that it is never all in memory. */
struct drain {
    void (*take)(void *context, const struct strbuf *piece);
    void *context;
};

/* Once @buf holds enough to be worth a write, hands that to @drain and empties @buf. A NULL @drain
 * leaves it all in @buf. */
void strbuf_drain(struct strbuf *buf, const struct drain *drain);
