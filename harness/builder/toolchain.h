/* The compiler of a target, which its variants share unless they name their own. */
#pragma once

#include "harness/suite/suite.h"

struct toolchain {
    char *cc;  /* absolute */
    char *cxx; /* absolute; NULL if there is none */
    char *version;
    char *triplet;
    bool is_clang;
    bool takes_leaf_flag;
    struct strlist set_flags; /* of the target's flag set */
    char *rustc;              /* NULL if there is none */
    char *rust_version;       /* NULL unless the build script names cargo or rustc */
    char *identity;           /* changes when the compiler or a common build tool does */
};

/* Probing one takes a dozen processes, so targets that ask for the same share it. */
struct toolchains {
    struct toolchain **items;
    size_t count;
    struct index places;
};

void toolchains_release(struct toolchains *known);
/* @compiler and @cxx, unless NULL, replace @target's. Also checks that its flags are accepted. */
bool toolchains_get(struct toolchains *known, const struct toolchain **toolchain,
                    const struct target *target, const char *compiler, const char *cxx,
                    struct error *err);
/* Whether it compiles, or also links, an empty program with the NULL-terminated @flags. */
bool toolchain_accepts(const struct toolchain *toolchain, const char *const *flags,
                       struct error *err);
bool toolchain_links(const struct toolchain *toolchain, const char *const *flags,
                     struct error *err);
/* The real program behind one of the compiler's helpers ("ld", "cc1"), or NULL. */
char *toolchain_helper(const struct toolchain *toolchain, const char *name);
