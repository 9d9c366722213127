/* Stands between a build system and the compiler. Small scripts under every compiler's name come
 * first on the build's PATH, and call `fpab __shim`, which adds the flags and runs the real one. */
#pragma once

#include "harness/builder/build.h"

#define SHIM_COMMAND "__shim"

/* Writes the scripts into @build's kept folder, which is the @dir below, and points @env at them.
 */
bool shim_install(const struct build *build, struct strlist *env, const struct recipe *recipe,
                  const struct strlist *more_flags, struct error *err);
/* Runs what a script asked for: @args is DIR, cc|ld, the real program, then its arguments. */
bool shim_run(char *const *args, int *exit_status, struct error *err);
/* Fills in what the shim saw: the compilations, and the package's own frame-pointer flags. */
void shim_summarise(struct build_record *record, const char *dir);
/* Those so far. */
uint64_t shim_count_compilations(const char *dir);
/* Adds to a build's failure that our frame-pointer flags caused it, if they did. */
void shim_explain_failure(const char *dir, struct error *err);
