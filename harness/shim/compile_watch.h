/* Records and checks the footprints of compiler runs for the shim.
 *
 * A process can have only one tracer. So in a traced build the shim asks the build's tracer to do
 * both, which also lets that tracer learn the inputs of a run that is skipped. The shim asks by
 * probing a path that does not exist, and a file in memory carries the request and the answer. In a
 * build without a tracer, the shim traces the compiler itself. */
#pragma once

#include "harness/sandbox/home.h"
#include "harness/shim/footprint.h"

/* The shim's side. @is_traced tells whether the build runs under `fpab __trace`. */

/* Whether @footprint is current. The tracer also counts its inputs among the build's. */
bool compile_watch_check(const struct footprint *footprint, bool is_traced);
/* Runs the compiler @argv as command_pass_through() does. @footprint starts with only its workspace
 * set. It gets a digest only if the run can be repeated from it. */
bool compile_watch_run(struct footprint *footprint, char *const *argv, bool is_traced,
                       int *exit_status, struct error *err);

/* The tracer's side. Start it zeroed, but for the first three members. */
struct compile_watch {
    const struct home *home; /* what a compiler reads from there is never kept */
    void (*note_input)(void *context, const char *path, enum file_use use);
    void *context;
    struct watched_process *processes;
    size_t count;
    struct digests digests;
};

/* Takes in the @call that @pid is about to make. @use and @path are what tracee_file_use() gives
 * for it. */
void compile_watch_note_call(struct compile_watch *watch, pid_t pid, const struct call *call,
                             enum file_use use, const char *path);
void compile_watch_note_end(struct compile_watch *watch, pid_t pid, int wait_status);
void compile_watch_release(struct compile_watch *watch);
