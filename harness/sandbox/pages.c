#include "harness/sandbox/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"

enum {
    /* A smaller file fits into the processor's second cache wherever it lies. */
    MIN_MATTERING_BYTES = 128 << 10,
    /* Reading more from the disk before each pair would take longer than the pair. */
    MAX_MOVED_BYTES = 256 << 20,
    MAX_FILLER_PAGES = 512,
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The kernel calls every page cached for a file that we may not write, so this tries to read some
 * without waiting. That starts to read them in. */
static bool is_still_cached(int fd, size_t size)
{
    char byte;
    return preadv2(fd, &(struct iovec){&byte, 1}, 1, (off_t)(size / 2), RWF_NOWAIT) >= 0 ||
           errno != EAGAIN;
}

static void drop(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* Only pages that are on the disk can be dropped. */
    sync_file_range(
        fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* Returns whether the file had been dropped, or is too small to matter. */
static bool load(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size = fd_size(fd);
    bool moved = size < MIN_MATTERING_BYTES || !is_still_cached(fd, size);
    char chunk[1 << 16];
    while (size && read(fd, chunk, sizeof(chunk)) > 0)
        continue;
    return moved;
}

const char *pages_move(const struct strlist *paths, uint64_t seed)
{
    const char *fixed = NULL;
    AUTO_FREE const char **movable = xcalloc(paths->count, sizeof(*movable));
    size_t count = 0;
    off_t bytes = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct stat info;
        if (stat(paths->items[i], &info) != 0 || !S_ISREG(info.st_mode))
            continue;
        if (bytes + info.st_size > MAX_MOVED_BYTES) {
            fixed = paths->items[i];
            continue;
        }
        bytes += info.st_size;
        drop(movable[count++] = paths->items[i]);
    }
    if (!count)
        return fixed;
    /* The kernel hands out first what was freed last, so a filler takes some of that. */
    struct rng rng = {seed};
    size_t filler_bytes = (1 + rng_below(&rng, MAX_FILLER_PAGES)) * page_bytes();
    void *filler = mmap(NULL, filler_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    while (count) {
        size_t next = rng_below(&rng, count);
        fixed = load(movable[next]) ? fixed : movable[next];
        movable[next] = movable[--count];
    }
    if (filler != MAP_FAILED)
        munmap(filler, filler_bytes);
    return fixed;
}
