/* Finds out what a build takes from outside its own folders. Its script runs under `fpab __trace`,
 * a process of its own, with which all that the script leaves running ends.
 *
 * Text of up to 1 MiB that it read counts by its content, and all else by size and times. */
#pragma once

#include "harness/ptrace/footprint.h"

#define BUILD_TRACE_COMMAND "__trace"

struct build_trace {
    bool complete; /* it could be traced, and did not use the network */
    struct footprint inputs;
    struct strlist code_outside; /* the programs and libraries that it wrote elsewhere */
};

extern const struct record_type build_trace_type;

/* @args is the file for the result, the build's private home as a record, the original source
 * folder, which the build must not change, the build's folders, "--" and the command. Ends as the
 * command does, and returns only if it fails itself. */
void build_trace_run(char *const *args, struct error *err);
