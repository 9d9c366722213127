/* A whole file, mapped for reading. */
#pragma once

#include "analysis/base/error.h"

/* Zero-initialised is empty. */
struct mapped {
    const uint8_t *bytes;
    size_t size;
};

bool mapped_open(struct mapped *file, const char *path, struct error *err);
void mapped_release(struct mapped *file);
/* Removes whatever is at @path, and returns the descriptor of a new file there, or -1. Truncating
 * the old file, or renaming over it, would make ext4 write the new one to the disk. */
int file_create_anew(const char *path, unsigned mode, struct error *err);
