/* The system packages that recipes say they need. */
#pragma once

#include "harness/suite/suite.h"

/* Fails with the one command that installs all that targets without a clean root miss. On a system
 * without apt, dnf or pacman it cannot tell, and succeeds. */
bool needs_check(const struct suite *suite, struct error *err);
