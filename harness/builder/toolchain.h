/* The compiler of a target, which its variants share unless they name their own. */
#pragma once

#include "harness/distro/systems.h"

struct toolchain {
    const struct view *view; /* in which its paths hold */
    char *cc;                /* absolute */
    char *cxx;               /* absolute; NULL if there is none */
    char *version;
    char *triplet;
    bool is_clang;
    bool takes_leaf_flag;
    struct strlist set_flags; /* of the target's flag set */
    char *rustc;              /* NULL if there is none */
    char
        *rust_version; /* NULL unless the build script names cargo or rustc, or its root has them */
    char *identity;    /* changes when the compiler or a common build tool does */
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
                    const struct target *target, const struct systems *systems,
                    const char *compiler, const char *cxx, struct error *err);
/* Adds the packages that a clean root needs to build @target as a side with these @facts. */
void toolchain_add_packages(struct strlist *packages, const struct target *target,
                            const struct side_facts *facts);
/* Runs one of its programs. Unless NULL, *@output takes what that prints. */
bool toolchain_run(const struct toolchain *toolchain, const char *const *argv, char **output,
                   struct error *err);
/* Whether it compiles, or also links, an empty program with the NULL-terminated @flags. */
bool toolchain_accepts(const struct toolchain *toolchain, const char *const *flags,
                       struct error *err);
bool toolchain_links(const struct toolchain *toolchain, const char *const *flags,
                     struct error *err);
/* The real program behind one of the compiler's helpers ("ld", "cc1"), or NULL if it has none. */
bool toolchain_helper(char **path, const struct toolchain *toolchain, const char *name,
                      struct error *err);
