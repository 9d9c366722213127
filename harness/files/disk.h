/* The room that files take on a disk, and the room that is left there. */
#pragma once

#include "analysis/base/mem.h"

/* Remembers the files with several hard links that have been counted. Zeroed, it has none. */
struct disk_count {
    void *seen;
};

/* Returns the bytes that the file or folder at @path takes, without the files that @count has
 * seen. It follows no symbolic link, and leaves out what it cannot read. */
uint64_t disk_count_add(struct disk_count *count, const char *path);
void disk_count_release(struct disk_count *count);
/* Returns the bytes that this user may still write at @path, which need not exist yet. That is
 * infinite if the file system does not tell. */
double disk_room(const char *path);
/* Returns a new string with two significant digits, such as "340 MB" or "1.2 GB". */
char *disk_format(double bytes);
