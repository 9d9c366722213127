/* Where servers under test may listen: each has a free port on loopback, and a private Unix socket.
 */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Zero-initialised is none. */
struct endpoints {
    char *dir; /* holds a folder for each socket */
    uint16_t *ports;
    size_t count;
};

/* Makes sure that there are @count, all different. */
bool endpoints_reserve(struct endpoints *endpoints, size_t count, struct error *err);
/* Sets $SOCKET and $PORT to those of number @index, if there is one. */
void endpoints_export(const struct endpoints *endpoints, size_t index, struct strlist *env);
void endpoints_release(struct endpoints *endpoints);
