/* The graph that targets' 'uses' make. */
#pragma once

#include "harness/suite/suite.h"

/* Fails on a circle, a chain that is too long, or a target that is neither measured nor used.
 * Every name must be in @suite. */
bool uses_check(const struct suite *suite, struct error *err);
