/* The suites that come with fpab. */
#pragma once

#include "analysis/base/error.h"

/* @name itself if there is such a path, or else the suite of that name that came with fpab. */
bool shipped_locate(char **path, const char *name, struct error *err);
/* Whether the file at @path comes with fpab. */
bool shipped_holds(const char *path);
/* The path of the suite @name that comes with fpab, or NULL. */
char *shipped_file(const char *name);
