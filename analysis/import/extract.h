/* One number out of whatever a program printed. */
#pragma once

#include "analysis/base/error.h"

/* The number at @path ("results.0.rate") in the JSON @text. */
bool extract_by_path(double *number, const char *path, const char *text, struct error *err);
/* The number in the first group of the last line-wise match of the extended regular expression
 * @pattern. With a NULL @text, only checks the pattern. */
bool extract_by_regex(double *number, const char *pattern, const char *text, struct error *err);
