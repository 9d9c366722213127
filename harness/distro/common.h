/* Helpers that the families' files share with the code above them. */
#pragma once

#include "analysis/base/error.h"

/* Returns the value of @name, such as "ID", in /etc/os-release, or an empty string. */
char *os_release_field(const char *name);
/* Whether the file at @path was written in the last day. Downloads are repeated after that. */
bool download_is_fresh(const char *path);
/* Unpacks the tar or zip @file in the empty folder @dir, and sets *@top by archive_find_top(). */
bool archive_unpack(const char *file, const char *dir, char **top, struct error *err);
/* Replaces *@top with the only folder in @dir, or with @dir itself if that holds anything else.
 * Entries whose names fit the pattern @skipped do not count. */
bool archive_find_top(const char *dir, const char *skipped, char **top, struct error *err);
