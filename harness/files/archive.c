#include "harness/files/archive.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 512 };

/* A header in GNU tar's format. Numbers are octal text. */
struct header {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char link[100], magic[8], unused[247];
};

_Static_assert(sizeof(struct header) == BLOCK, "a header is one block");

bool archive_create(struct archive *archive, const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno == EEXIST
                   ? error_set(err, "%s exists already (remove it, or choose another name)", path)
                   : error_errno(err, "cannot create %s", path);
    archive->path = xstrdup(path);
    archive->file = gzdopen(fd, "wb");
    if (!archive->file)
        close(fd);
    return archive->file || error_errno(err, "cannot write %s", path);
}

/* Writes the @bytes, and zeros up to the end of their last block. */
static bool write_blocks(struct archive *archive, const void *bytes, size_t length,
                         struct error *err)
{
    static const char zeros[BLOCK];
    size_t padding = -length % BLOCK;
    return (gzfwrite(bytes, 1, length, archive->file) == length &&
            gzfwrite(zeros, 1, padding, archive->file) == padding) ||
           error_errno(err, "cannot write %s", archive->path);
}

static bool write_entry(struct archive *archive, const char *name, char type, unsigned mode,
                        const void *bytes, size_t length, struct error *err)
{
    struct header header = {.owner = "0000000",
                            .group = "0000000",
                            /* The year 2001, since tar and make complain about the time 0. */
                            .time = "10000000000",
                            .checksum = {' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '},
                            .type = type,
                            .magic = "ustar  "};
    assert(length <= UINT32_MAX);
    memcpy(header.name, name, MIN(strlen(name), sizeof(header.name)));
    snprintf(header.mode, sizeof(header.mode), "%07o", mode & 0777);
    snprintf(header.size, sizeof(header.size), "%011o", (unsigned)length);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof(header.checksum), "%06o", sum & 0777777);
    return write_blocks(archive, &header, BLOCK, err) && write_blocks(archive, bytes, length, err);
}

bool archive_add(struct archive *archive, const char *name, const struct strbuf *content,
                 bool executable, struct error *err)
{
    /* A long name is the content of an entry of its own, before the one that it names. */
    bool fits = strlen(name) < sizeof(((struct header *)NULL)->name);
    return (fits ||
            write_entry(archive, "././@LongLink", 'L', 0644, name, strlen(name) + 1, err)) &&
           write_entry(archive, name, content ? '0' : '5', executable || !content ? 0755 : 0644,
                       content ? strbuf_text(content) : "", content ? content->length : 0, err);
}

bool archive_finish(struct archive *archive, struct error *err)
{
    static const char end[2 * BLOCK];
    if (!write_blocks(archive, end, sizeof(end), err))
        return false;
    bool closed = gzclose(archive->file) == Z_OK;
    archive->file = NULL;
    if (!closed)
        return error_errno(err, "cannot write %s", archive->path);
    string_replace(&archive->path, NULL);
    return true;
}

void archive_release(struct archive *archive)
{
    if (archive->file)
        gzclose(archive->file);
    if (archive->path)
        unlink(archive->path);
    free(archive->path);
}
