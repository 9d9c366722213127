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
    double timeout_s;           /* in real time, which includes the other sides' turns */
    struct driving *driving;    /* in shared memory */
    int result;                 /* a file in memory that takes the client's outcome */
    int marks;                  /* the socket on which it asks for marks: see struct serving */
};

/* Forks the driver of the held @server, whose job has clients. The caller kills it later. */
bool driver_start(struct driver *driver, struct child *server, struct error *err);
/* Once the server has ended: fills its outcome with its own counts and the client's output, or with
 * what went wrong on either side. */
void driver_report(const struct driver *driver);
void driver_release(struct driver *driver);
