#include "harness/layout/shift.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/inspect/symbols.h"

enum { PAGE = 4096 };

struct numbers shift_functions(const char *path)
{
    struct numbers starts = {0};
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable;
    if (!image_open(&image, path, &unreadable))
        return starts;
    AUTO(unwind) unwind = {0};
    AUTO(symbols) symbols = {.debug = IMAGE_INIT};
    unwind_init(&unwind, &image);
    symbols_init(&symbols, &image, &unwind);
    for (struct section s = {0}; image_next_section(&image, &s);)
        for (size_t i = 0, count = section_has_functions(&s) ? symbols.count : 0; i < count; i++)
            if (symbols.items[i].range.start - s.header.sh_addr < s.header.sh_size)
                numbers_add(&starts, (double)symbols.items[i].range.start);
    return starts;
}

static double share(const struct numbers *plain, const struct numbers *other,
                    const struct pieces *pieces, bool gaps)
{
    double rebuilt = 0, changed = 0;
    for (size_t i = 0; plain->count == other->count && i + gaps < plain->count; i++) {
        const char *input;
        if (provenance_at(pieces, (uint64_t)plain->items[i], &input) != MADE_REBUILT)
            continue;
        double moved = other->items[i] - plain->items[i];
        rebuilt++;
        changed +=
            gaps ? other->items[i + 1] - plain->items[i + 1] > moved : fmod(moved, PAGE) != 0;
    }
    if (!plain->count || plain->count != other->count)
        return 0;
    return rebuilt > 0 ? changed / rebuilt : 1;
}

double shift_gap_share(const struct numbers *plain, const struct numbers *padded,
                       const struct pieces *pieces)
{
    return share(plain, padded, pieces, true);
}

double shift_moved_share(const struct numbers *plain, const struct numbers *led,
                         const struct pieces *pieces)
{
    return share(plain, led, pieces, false);
}

struct numbers shift_after_gaps(const struct numbers *plain, const struct numbers *padded,
                                double gap)
{
    struct numbers starts = {0};
    for (size_t i = 0; plain->count == padded->count && i < plain->count; i++) {
        double moved = padded->items[i] - plain->items[i];
        bool after_gap = i && moved - (padded->items[i - 1] - plain->items[i - 1]) == gap;
        numbers_add(&starts, after_gap ? plain->items[i] : NAN);
    }
    return starts;
}

bool shift_save_functions(const char *path, const char *list, struct error *err)
{
    AUTO(numbers) starts = shift_functions(path);
    unlink(list);
    AUTO_CLOSE int fd = open(list, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fd_write_all(fd, starts.items, starts.count * sizeof(*starts.items))) ||
           error_errno(err, "cannot write %s", list);
}

double shift_load_function(const char *list, size_t index, size_t count)
{
    AUTO_CLOSE int fd = open(list, O_RDONLY | O_CLOEXEC);
    double start;
    return fd >= 0 && lseek(fd, 0, SEEK_END) == (off_t)(count * sizeof(start)) &&
                   pread(fd, &start, sizeof(start), (off_t)(index * sizeof(start))) == sizeof(start)
               ? start
               : NAN;
}
