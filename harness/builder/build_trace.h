/* Finds out which files outside its own folders a build reads, so that the cache knows when to
 * build again. The build's script runs under `fpab __trace`, a separate process. When that process
 * ends, so does everything that the script left running.
 *
 * A text file of up to 1 MiB is remembered by its content, and any other by its size and times. */
#pragma once

#include "harness/files/file_states.h"

#define BUILD_TRACE_COMMAND "__trace"

struct build_trace {
    bool complete; /* the build could be traced, and did not use the network */
    struct file_states inputs;
    struct strlist code_outside; /* the programs and libraries that it wrote elsewhere */
};

extern const struct record_type build_trace_type;

/* Implements `fpab __trace RESULT HOME SOURCE FOLDER... -- COMMAND...`. It writes a build_trace to
 * the file RESULT. HOME is the build's private home as JSON. The build is stopped if it tries to
 * change the original SOURCE. Files below a FOLDER are the build's own, and are not recorded as
 * inputs. This function exits with the command's status, and returns only if the tracing itself
 * fails. */
void build_trace_run(char *const *args, struct error *err);
