/* Sets up the shim for one build. harness/shim/shim.h says what the shim does. */
#pragma once

#include "harness/builder/build.h"

/* Writes the shim's scripts and settings into @build's kept folder, and points PATH, CC and CXX in
 * @env at the scripts. Every compiler command then gets the build's flags and @more_flags. */
bool shim_install(const struct build *build, struct strlist *env, const struct build_spec *spec,
                  const struct strlist *more_flags, struct error *err);
