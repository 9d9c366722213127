/* Debian's own packaging as a target's build. */
#pragma once

#include "harness/suite/suite.h"

/* Builds the binary packages, and unpacks them under $PREFIX. */
extern const char packaging_script[];

/* Fails, with the command that installs them, if the source in @tree lacks build dependencies. */
bool packaging_check(const struct target *target, const char *tree, struct error *err);
