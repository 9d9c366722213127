/* The compiler that every variant of a target uses. */
#pragma once

#include "harness/suite/suite.h"

struct toolchain {
    char *cc;  /* absolute */
    char *cxx; /* absolute; NULL if there is none */
    char *version;
    char *triplet;
    bool is_clang;
    bool takes_leaf_flag;
    char *identity; /* changes when the compiler or a common build tool does */
};

/* Also checks that the compiler accepts @target's flags. */
bool toolchain_init(struct toolchain *toolchain, const struct target *target, struct error *err);
/* The real program behind one of the compiler's helpers ("ld", "cc1"), or NULL. */
char *toolchain_helper(const struct toolchain *toolchain, const char *name);
void toolchain_release(struct toolchain *toolchain);
/* "SIZE TIME PATH", which changes when the file is replaced. */
char *toolchain_stamp(const char *path);
