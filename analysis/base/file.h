/* Whole files and paths. The caller frees each string that is not const. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"
#include "analysis/base/strlist.h"

/* "DIR/NAME", or a copy of @name if that is absolute. */
char *path_join(const char *dir, const char *name);
char *path_dir(const char *path);
const char *path_base(const char *path);
/* The part of @path below @dir, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *dir);
/* Whether @path is @dir, or lies below it. */
bool path_within(const char *path, const char *dir);
bool path_within_any(const char *path, const struct strlist *dirs);
bool path_exists(const char *path);
/* "SIZE TIME PATH" for the file at @path, which changes when the file is replaced. */
char *path_stamp(const char *path);
/* What the symbolic link at @path says, or NULL. */
char *path_link_target(const char *path);
bool path_is_dir(const char *path);
bool path_is_file(const char *path);
bool path_is_program(const char *path);

/* The size of the open file, or 0 if that is unknown. */
size_t fd_size(int fd);
/* Appends all that is left to read of @fd. If this or fd_write_all() fails, errno tells why. */
bool fd_read_all(int fd, struct strbuf *content);
bool fd_write_all(int fd, const void *bytes, size_t length);
/* Takes an exclusive lock on @fd. False if another process keeps it for a second. A file system
 * without locks never refuses. */
bool fd_lock(int fd);

bool file_read(const char *path, struct strbuf *content, struct error *err);
/* Like file_read(), but fails on more than @max_mib, as from a stream without an end. */
bool file_read_limited(const char *path, size_t max_mib, struct strbuf *content, struct error *err);
/* The content without trailing white space, or NULL if it cannot be read. */
char *file_peek(const char *path);
/* Whether the file starts with @magic. */
bool file_has_magic(const char *path, const char *magic);
/* Whether it is an ELF file or an archive. */
bool file_is_code(const char *path);
/* Whether both files can be read, and hold the same bytes. It stops at the first difference. */
bool files_are_equal(const char *path, const char *other);
/* Replaces the content without syncing it, so this is for files that can be made again. */
bool file_write(const char *path, const char *text, struct error *err);
bool file_write_script(const char *path, const char *text, struct error *err);
/* After a crash or a full disk, @path holds either its old content or all of @text. */
bool file_commit(const char *path, const char *text, struct error *err);
/* Appends in a single write, so that parallel writers do not interleave. */
bool file_append(const char *path, const char *text, struct error *err);
/* Keeps the times and the mode, and adds the owner's right to write. */
bool file_copy(const char *from, const char *to, struct error *err);
/* Replaces @to atomically with a hard link to @from, or with a copy where links are impossible. */
bool file_link(const char *from, const char *to, struct error *err);

/* Creates the missing parents too. */
bool dir_create(const char *path, struct error *err);
/* Adds the names of the entries, without "." and "..", and sorts @names. */
bool dir_list(const char *path, struct strlist *names, struct error *err);
/* Adds the paths of the entries that fit @pattern, as in text_fits(). A missing folder has none. */
void dir_find(struct strlist *paths, const char *dir, const char *pattern);
