/* Writes a tar archive, compressed with gzip. It names no owner and no time, so that it tells
 * nothing about its author. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"

/* Zero-initialised is closed. */
struct archive {
    char *path;            /* NULL once the archive is finished */
    struct gzFile_s *file; /* NULL once it is closed */
};

/* Fails if anything is at @path already. */
bool archive_create(struct archive *archive, const char *path, struct error *err);
/* Adds the file @name with that @content, or with NULL a folder. Parent folders need no entry. */
bool archive_add(struct archive *archive, const char *name, const struct strbuf *content,
                 bool executable, struct error *err);
bool archive_finish(struct archive *archive, struct error *err);
/* Removes an archive that was not finished. */
void archive_release(struct archive *archive);
