/* Where servers under test may listen. Each gets a free local port and a Unix socket. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Zero-initialised is none. */
struct endpoints {
    char *dir; /* holds a folder for each socket */
    uint16_t *ports;
    size_t count;
};

/* Adds endpoints until there are at least @count, all different. Nothing is kept bound. */
bool endpoints_reserve(struct endpoints *endpoints, size_t count, struct error *err);
/* Sets $SOCKET and $PORT in @env to endpoint number @index, if there is one. */
void endpoints_export(const struct endpoints *endpoints, size_t index, struct strlist *env);
/* If *@cursor is at $SOCKET or $PORT, with or without braces, moves past that and returns true. */
bool endpoint_scan(const char **cursor);
/* Whether the text of @command holds one of the two. */
bool endpoint_is_named(const char *command);
/* Whether one of the @addresses, as listeners.h writes them, is the endpoint in @env. */
bool endpoint_is_among(const struct strlist *addresses, const struct strlist *env);
void endpoints_release(struct endpoints *endpoints);
