/* Stores a file once, however many clean roots have it. */
#pragma once

#include "analysis/base/error.h"

/* Replaces each file of the new root in @dir with a hard link, if a finished root beside it has the
 * same file: the same path, content, mode and time. @parent is the root that it was copied from, or
 * NULL. Nothing may change the files in @dir afterwards. */
bool root_share_files(const char *dir, const char *parent, struct error *err);
