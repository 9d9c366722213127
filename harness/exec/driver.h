/* Drives a server under test from a process of its own, on other CPUs: waits until the server is
 * ready, runs the client, and then asks the server to stop. The runner only watches the server,
 * as it would any workload. */
#pragma once

#include "harness/exec/child.h"

struct driver {
    int result;
};

#define DRIVER_INIT                                                                                \
    {                                                                                              \
        .result = -1                                                                               \
    }

/* @server is held, and @job has a client. The driver ends with the runner's other descendants. */
bool driver_start(struct driver *driver, const struct job *job, const struct child *server,
                  struct error *err);
/* Once the server has ended: fills @outcome with the server's counts and the client's wall time
 * and output, or with what went wrong on either side. */
void driver_report(const struct driver *driver, const struct job *job, struct child *server,
                   struct outcome *outcome);
void driver_release(struct driver *driver);
