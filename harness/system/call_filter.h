/* The system calls at which a traced process stops. The only user of libseccomp. */
#pragma once

#include <stdbool.h>

/* What a call does. A stop reports it as the filter's data, the same on every architecture. */
enum call_kind {
    /* Those with a path come twice: with it first, and then with a folder's descriptor first. */
    CALL_OPEN,
    CALL_OPEN_AT,
    CALL_READ, /* runs the file, or opens it with flags that are no argument */
    CALL_READ_AT,
    CALL_PROBE,
    CALL_PROBE_AT,
    CALL_LIST,
    CALL_CONNECT,
    CALL_MAP_CODE,
    CALL_REGROUP,
    CALL_KILL, /* sends SIGKILL, or asks for it at its parent's death */
    /* Those that tell a process its CPU time: */
    CALL_CPU_CLOCK,
    CALL_USAGE,
    CALL_TIMES,
};

enum filter {
    FILTER_BUILD = 1,
    FILTER_WORKLOAD = 2,
    /* Stops at nothing. Changes of owner and of user, and flushes to disk, succeed undone, so that
     * a package manager can work as the only user of a namespace. */
    FILTER_PRETEND = 4
};

/* From now on this process and its descendants stop for their tracer at the calls of @filter. Sets
 * errno on failure. It allocates, so it is not for a run that is timed. */
bool call_filter_install(enum filter filter);
