/* The compiler cache. It skips a run of the compiler if an earlier one had the same command, folder
 * and environment, and all files in that run's footprint are unchanged. It then puts that run's
 * outputs in place, and prints what that run printed.
 *
 * The earlier run may belong to another build, whose workspace has another name. That name is
 * replaced in messages, in lists of dependencies and in the object's record of its flags. If the
 * name can have reached the code or the data, the result serves only its own workspace. */
#pragma once

#include "analysis/base/record.h"

struct compile_cache {
    char *folder;   /* NULL if the build must not use a cache */
    char *salt;     /* a hash of the toolchain and the processor, which is part of each key */
    bool is_traced; /* the build runs under `fpab __trace` */
};

extern const struct record_type compile_cache_type;

/* One run of the compiler on one source file. All members are borrowed. */
struct compile_request {
    const char *workspace;
    const struct strlist *command;
    const struct strlist *preprocess; /* a command that prints the source's tokens */
    const char *source;
    bool is_probe; /* of a configure script, so that a failure is worth keeping too */
};

/* Has the effect of command_pass_through() on the request's command. If the run was skipped, sets
 * *@saved_s to the CPU time that it once took. */
bool compile_cache_run(const struct compile_cache *cache, const struct compile_request *request,
                       int *exit_status, double *saved_s, struct error *err);
