/* The layouts of sides that are stacks of builds. origin.h has the contracts of the operations. */
#pragma once

#include "harness/sides/origin.h"

extern const struct layout_ops stacks_layouts;
