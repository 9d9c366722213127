/* Runs a target's training in a build's tree. */
#pragma once

#include "harness/builder/build.h"

/* Sets @build's list of the files that the training ran; it stays empty where that cannot be
 * traced. A server must exit by itself when asked to, or it writes no profile. */
bool train_run(struct build *build, const struct recipe *recipe, const struct strlist *env,
               struct error *err);
