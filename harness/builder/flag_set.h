/* The flags with which distributions build, less their warnings and frame pointers. */
#pragma once

#include "harness/builder/toolchain.h"

/* Adds those of @set that the compiler takes. */
void flag_set_add(struct strlist *flags, enum flag_set set, const struct toolchain *toolchain);
