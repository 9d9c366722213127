/* Profile-guided optimisation, with GCC or Clang. A profile lives and dies with its build's cache
 * entry, so it is tied to the source, the compiler and the variant. */
#pragma once

#include "harness/builder/toolchain.h"

struct pgo {
    const struct toolchain *toolchain;
    char *folder;
    struct strlist files; /* that the second build must read */
    int watch;            /* tells which it did */
    uint64_t functions;   /* that ran in training */
};

struct pgo pgo_for(const struct toolchain *toolchain, const char *build_dir);
void pgo_release(struct pgo *pgo);
/* Fails, with the package to install, if a tool is missing. */
bool pgo_check(const struct toolchain *toolchain, struct error *err);

/* The steps, in order. The training belongs between clearing and collecting. */
void pgo_instrument_flags(const struct pgo *pgo, struct strlist *flags);
bool pgo_clear(const struct pgo *pgo, struct error *err);
bool pgo_collect(struct pgo *pgo, struct error *err);
void pgo_use_flags(const struct pgo *pgo, struct strlist *flags);
/* Fails if the build whose log is at @log left a profile unread, or found one stale. */
bool pgo_confirm(const struct pgo *pgo, const char *log, struct error *err);
