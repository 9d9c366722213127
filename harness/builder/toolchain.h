/* The compiler of a target, with the tools around it. The target's variants share it unless they
 * name their own. */
#pragma once

#include "harness/distro/systems.h"

struct toolchain {
    const struct view *view; /* in which it runs, and in which its paths are valid */
    char *cc;                /* absolute */
    char *cxx;               /* absolute; NULL if there is none */
    char *version;
    char *triplet;
    bool is_clang;
    bool takes_leaf_flag;     /* it accepts -mno-omit-leaf-frame-pointer */
    struct strlist set_flags; /* those flags of the target's flag set that it accepts */
    char *rustc;              /* NULL if there is none */
    char *rust_version; /* NULL unless the build names cargo or rustc, or its root has rustc */
    char *identity;     /* a hash that changes with the compiler or a common build tool */
};

/* Probing a toolchain takes a dozen processes, so targets that ask for the same one share it. */
struct toolchains {
    struct toolchain **items;
    size_t count;
    struct index places;
};

/* Sets *@toolchain to @target's, which @known owns. @compiler and @cxx, unless NULL, replace those
 * of the target. Fails if the compiler is missing or refuses the target's flags. */
bool toolchains_get(struct toolchains *known, const struct toolchain **toolchain,
                    const struct target *target, const struct systems *systems,
                    const char *compiler, const char *cxx, struct error *err);
void toolchains_release(struct toolchains *known);
/* Adds the packages that a clean root needs to build @target as a side with these @facts. */
void toolchain_add_packages(struct strlist *packages, const struct target *target,
                            const struct side_facts *facts);
/* Runs @argv in the toolchain's view. Unless @output is NULL, it takes what the program prints. */
bool toolchain_run(const struct toolchain *toolchain, const char *const *argv, char **output,
                   struct error *err);
/* Fails unless the compiler compiles an empty file with the NULL-terminated @flags. */
bool toolchain_accepts(const struct toolchain *toolchain, const char *const *flags,
                       struct error *err);
/* Fails unless the compiler compiles and links an empty program with the NULL-terminated @flags. */
bool toolchain_links(const struct toolchain *toolchain, const char *const *flags,
                     struct error *err);
/* Sets *@path to the program that the compiler runs as @name ("ld", "cc1"), or to NULL if none. */
bool toolchain_helper(char **path, const struct toolchain *toolchain, const char *name,
                      struct error *err);
/* Returns the real path of llvm-bolt, beside which its other tools lie, or NULL. */
char *toolchain_find_bolt(void);
