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
void endpoints_release(struct endpoints *endpoints);
