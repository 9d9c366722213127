/* The reference beside the commands' options, made from the tables that the program itself reads.
 */
#pragma once

#include "analysis/base/strbuf.h"

struct topic_style {
    void (*heading)(struct strbuf *out, const char *title);
    void (*entry)(struct strbuf *out, const char *name, const char *text);
};

struct topic {
    const char *name; /* NULL ends the table */
    const char *title;
    const char *description;
    void (*list)(struct strbuf *out, const struct topic_style *style);
};

extern const struct topic topics[];

/* For a terminal. False if no topic has that @name. */
bool topic_render(struct strbuf *out, const char *name);
