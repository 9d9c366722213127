/* Where a server under test may listen: a free port on loopback, and a private Unix socket. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

struct endpoint {
    char *dir;
    char *socket;
    char *port;
};

bool endpoint_init(struct endpoint *endpoint, struct error *err);
/* Sets $SOCKET and $PORT, if it was initialised. */
void endpoint_export(const struct endpoint *endpoint, struct strlist *env);
void endpoint_release(struct endpoint *endpoint);
