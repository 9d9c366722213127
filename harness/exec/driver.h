/* Drives a server under test from a process of its own, on other CPUs: waits until the server is
 * ready, runs the client, and then asks the server to stop. The runner only watches the server,
 * as it would any workload. */
#pragma once

#include "harness/exec/child.h"

/* Zero-initialised is not started. */
struct driver {
    struct child *server;
    const struct launch *client;
    const struct launch *check; /* NULL: the server is ready once it listens */
    double timeout_s;           /* by the clock, which also runs during the other sides' turns */
    _Atomic pid_t *helper;      /* shared with its process: the group of the client or the check */
    int result;
    int marks; /* for serving_ask() */
};

/* @server is held, and its job has clients. The driver ends with the runner's other descendants. */
bool driver_start(struct driver *driver, struct child *server, struct error *err);
/* Once the server has ended: fills its outcome with its own counts and the client's output, or with
 * what went wrong on either side. */
void driver_report(const struct driver *driver);
void driver_release(struct driver *driver);
