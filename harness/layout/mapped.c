#include "harness/layout/mapped.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/base/file.h"

bool mapped_open(struct mapped *file, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = fd < 0 ? 0 : fd_size(fd);
    void *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_errno(err, "cannot read %s", path);
    *file = (struct mapped){bytes, size};
    return true;
}

void mapped_release(struct mapped *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct mapped){0};
}

int file_create_anew(const char *path, unsigned mode, struct error *err)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        error_format_errno(err, "cannot create %s", path);
    return fd;
}
