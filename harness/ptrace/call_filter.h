/* Chooses, through seccomp, the system calls at which a traced process stops. */
#pragma once

#include <stdbool.h>

/* What a system call does. Unlike its number, this is the same on every architecture. */
enum call_kind {
    CALL_OPEN,
    CALL_READ,   /* runs or links the file, or opens it with flags that we cannot see */
    CALL_PROBE,  /* asks about the file, as stat() does */
    CALL_CHANGE, /* makes or removes the file, or changes its mode, owner, times or size */
    CALL_MOVE,   /* gives the file another name, which is the second path */
    CALL_LIST,
    CALL_CONNECT,          /* the second and third argument are the address and its length */
    CALL_BIND,             /* likewise */
    CALL_LOCK,             /* takes an exclusive lock on a file that need not be open for writing */
    CALL_GET_BY_KEY,       /* System V memory or semaphores; the third argument holds the flags */
    CALL_GET_QUEUE_BY_KEY, /* a System V message queue */
    CALL_OPEN_QUEUE,       /* a POSIX message queue */
    CALL_COPY_DESCRIPTOR,
    CALL_MAP_CODE,
    CALL_REGROUP, /* moves a process to another process group or session */
    CALL_SIGNAL,
    CALL_SIGNAL_BY_DESCRIPTOR,
    CALL_ADJUST, /* changes the priority, CPUs or limits of the process that it names */
    CALL_ASK_DEATH_SIGNAL,
    /* These tell a process its CPU time: */
    CALL_CPU_CLOCK,
    CALL_CPU_CLOCK_64, /* a 32-bit program's, with times of 64 bits */
    CALL_USAGE,
    CALL_TIMES,
    CALL_OTHER, /* one that only an emulated view stops at */
};

/* The filter's data at a stop: the kind, a flag for calls such as openat(), and above those the
 * number of leading arguments to ignore. */
enum { CALL_DATA_KIND_MASK = 0x7f, CALL_DATA_HAS_FOLDER = 0x80, CALL_DATA_IGNORED_SHIFT = 8 };

enum filter {
    FILTER_BUILD = 1,
    FILTER_WORKLOAD = 2,
    FILTER_SANDBOX = 4, /* goes with FILTER_WORKLOAD, and adds what a sandbox may refuse */
    /* Used alone, and stops at nothing. Changes of owner or user, and flushes to disk, succeed
     * without effect, so that a package manager works as the only user of a namespace. */
    FILTER_FAKE_ROOT = 8
};

/* From now on this process and its descendants stop for their tracer at the calls of @filters. Sets
 * errno on failure. It allocates, so it is not for a run that is timed. */
bool call_filter_install(unsigned filters);
