/* Files that only one side reads or runs. Where such a file lies in memory changes how fast it is
 * used, and would do so in every pair alike. So before each pair, these files are dropped from the
 * kernel's cache and read again, into other memory. */
#pragma once

#include "analysis/base/strlist.h"

/* Moves the files at @paths. Each @seed gives another order of reading, and so other places.
 * Returns a file that is large enough to matter and could not be moved, or NULL. That happens in a
 * file system that lies in memory, and while another process runs the file. */
const char *pages_move(const struct strlist *paths, uint64_t seed);
