/* The optimisations that need a profile: PGO with GCC or Clang, and LLVM's BOLT. Both get it by
 * running the target's `train` commands on instrumented code, which needs no PMU. A profile is kept
 * in its build's cache entry, so it is never used with another source, compiler or variant.
 *
 * Both functions list the files of the tree that the training ran in the record's `trained`, which
 * stays empty without ptrace. @env is the build's environment without the shim. */
#pragma once

#include "harness/builder/build.h"

/* Runs the build script in a fresh copy of the source, with @more_flags for the compiler. */
typedef bool compile_step(struct build *build, const struct build_spec *spec,
                          const struct strlist *env, const struct strlist *more_flags,
                          struct error *err);

/* Compiles with instrumentation, trains, and compiles again with the profile. Fails if the training
 * wrote no profile, or if the second build left a profile unread or found one stale. */
bool training_build_with_pgo(struct build *build, const struct build_spec *spec,
                             const struct strlist *env, compile_step *compile, struct error *err);
/* Optimises each linked file of the compiled @build that the training runs, and puts the result in
 * its place. Those files cannot be relinked afterwards. */
bool training_apply_bolt(struct build *build, const struct build_spec *spec,
                         const struct strlist *env, struct error *err);
