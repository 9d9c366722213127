/* A first suite for a package, with a build script that suits its build system. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"
#include "harness/suite/suite.h"

/* Looks at the unpacked @tree, writes the commented suite to @out, and returns the name of the
 * build system, or NULL if it knows none there. Its workload is left to be filled in. */
const char *starter_write(struct strbuf *out, const char *name, const struct source *source,
                          const char *tree);
