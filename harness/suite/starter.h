/* A first suite for a package, with its distribution's packaging or a script that suits its build
 * system. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/suite/suite.h"

/* It only borrows. */
struct starter {
    const char *name;
    struct source source;
    const char *tree;         /* the unpacked source */
    enum packaging packaging; /* that lies in it */
    bool can_have_roots;
};

/* Writes the commented suite, with @run after its workload's key, and returns the name of what
 * builds it, or NULL if it knows nothing there. */
const char *starter_write(struct strbuf *out, const struct starter *starter, const char *run);
