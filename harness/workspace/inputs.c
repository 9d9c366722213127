#include "harness/workspace/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/study/series.h"
#include "harness/process/clock.h"
#include "harness/sandbox/mounts.h"

/* Dates and random data make copies differ a little. */
enum { MAX_GAP_BYTES = 256, MAX_GAP_PCT = 2 };
/* A smaller file fits into the processor's second cache wherever it lies. */
enum { MIN_MATTERING_BYTES = 128 << 10 };
/* Exchanging that many small files takes about a millisecond. */
enum { SMALL_FILES_AT_ONCE = 32 };

struct input_file {
    char *name;
    struct strlist paths;         /* sides that share a build share a path */
    struct stat found[MAX_SIDES]; /* what was at each path when the copies were compared */
    bool stays;                   /* its copies cannot change sides */
};

void inputs_add(struct inputs *inputs, const char *name, const struct strlist *copies)
{
    struct input_file *input = ARRAY_PUSH(inputs->items, inputs->count);
    input->name = xstrdup(name);
    strlist_extend(&input->paths, copies);
    input->stays = copies->count < 2;
}

struct note *inputs_find_unequal(const struct inputs *inputs, size_t first, size_t last,
                                 struct timespec start, struct timespec end)
{
    for (size_t n = 0; n < inputs->count; n++) {
        const struct input_file *input = &inputs->items[n];
        off_t least = INT64_MAX, most = 0;
        bool made = first < input->paths.count && !file_is_code(input->paths.items[first]);
        for (size_t i = first; made && i < MIN(last, input->paths.count); i++) {
            struct stat info = {0};
            made = stat(input->paths.items[i], &info) == 0 && clock_is_later(info.st_ctim, start) &&
                   clock_is_later(end, info.st_ctim);
            least = MIN(least, info.st_size);
            most = MAX(most, info.st_size);
        }
        if (made && most - least > MAX(MAX_GAP_BYTES, most * MAX_GAP_PCT / 100))
            return note_with(note_with(NOTE(CODE_INPUTS_DIFFER, "path", input->name), "least",
                                       "%lld", (long long)least),
                             "most", "%lld", (long long)most);
    }
    return NULL;
}

static bool copies_are_equal(struct input_file *input)
{
    for (size_t i = 0; i < input->paths.count; i++) {
        struct stat *found = &input->found[i];
        if (lstat(input->paths.items[i], found) != 0 || !S_ISREG(found->st_mode) ||
            found->st_mode != input->found[0].st_mode || found->st_nlink > 1 ||
            (i && !files_are_equal(input->paths.items[0], input->paths.items[i])))
            return false;
    }
    return true;
}

void inputs_compare(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count && !inputs->compared; i++)
        inputs->items[i].stays = inputs->items[i].stays || !copies_are_equal(&inputs->items[i]);
    inputs->compared = true;
}

static bool is_unwritten(const struct stat *now, const struct stat *then)
{
    return now->st_size == then->st_size && now->st_mode == then->st_mode &&
           now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* Programs such as make and Python go by a file's time, so that stays with the path. */
static bool restore_time(const struct input_file *input, size_t place)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, input->found[place].st_mtim};
    return utimensat(AT_FDCWD, input->paths.items[place], times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool exchange(const struct input_file *input, size_t a, size_t b)
{
    char *const *paths = input->paths.items;
    return renameat2(AT_FDCWD, paths[a], AT_FDCWD, paths[b], RENAME_EXCHANGE) == 0 &&
           restore_time(input, a) && restore_time(input, b);
}

/* Returns whether it could. A copy is known by the rank of its inode, since another
 * workload that reads the same file may have moved it. */
static bool shuffle_copies(const struct input_file *input, uint64_t seed, uint64_t pair)
{
    size_t count = input->paths.count;
    struct stat now[MAX_SIDES];
    for (size_t i = 0; i < count; i++)
        if (lstat(input->paths.items[i], &now[i]) != 0 || !is_unwritten(&now[i], &input->found[i]))
            return false;
    uint8_t held[MAX_SIDES] = {0}, wanted[MAX_SIDES];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (now[j].st_ino < now[i].st_ino)
                held[i]++;
    draws_order(wanted, count, seed, pair);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++) {
            if (held[j] != wanted[i])
                continue;
            if (!exchange(input, i, j))
                return false;
            held[j] = held[i];
        }
    return true;
}

static bool is_small(const struct input_file *input)
{
    return !input->stays && input->found[0].st_size < MIN_MATTERING_BYTES;
}

/* The number of groups in which the small files take turns to be exchanged. */
static size_t count_groups(const struct inputs *inputs)
{
    size_t small = 0;
    for (size_t i = 0; i < inputs->count; i++)
        small += is_small(&inputs->items[i]);
    return MAX(1, howmany(small, SMALL_FILES_AT_ONCE));
}

/* Each of many small files has draws of its own, so every side holds its share of each side's
 * copies in every pair, whichever of them have just been exchanged. */
void inputs_shuffle(struct inputs *inputs, const struct strlist *folders, uint64_t seed,
                    uint64_t pair)
{
    const char *lane = folders->count ? folders->items[0] : "";
    bool is_new_lane = !strlist_has(&inputs->lanes, lane);
    strlist_add_unique(&inputs->lanes, lane);
    size_t groups = count_groups(inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        struct input_file *input = &inputs->items[i];
        bool takes_turns = groups > 1 && is_small(input);
        if (input->stays || (takes_turns && !is_new_lane && i % groups != pair / 2 % groups))
            continue;
        struct input_file in_lane = *input;
        in_lane.paths = (struct strlist){0};
        for (size_t copy = 0; copy < input->paths.count; copy++)
            strlist_take(&in_lane.paths, mounts_real_path(folders, input->paths.items[copy]));
        input->stays =
            !shuffle_copies(&in_lane, takes_turns ? rng_derive(seed, input->name, 0) : seed, pair);
        strlist_release(&in_lane.paths);
    }
}

struct strlist inputs_that_stay(const struct inputs *inputs, const struct strlist *folders)
{
    struct strlist paths = {0};
    for (const struct input_file *input = inputs->items;
         input && input < inputs->items + inputs->count; input++)
        for (size_t copy = 0; input->stays && input->found[0].st_size >= LARGE_FILE_BYTES &&
                              copy < input->paths.count;
             copy++)
            strlist_take(&paths, mounts_real_path(folders, input->paths.items[copy]));
    return paths;
}

void inputs_release(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->items[i].name);
        strlist_release(&inputs->items[i].paths);
    }
    free(inputs->items);
    strlist_release(&inputs->lanes);
}

enum {
    /* Reading more from the disk before each pair would take longer than the pair. */
    MAX_MOVED_BYTES = 256 << 20,
    MAX_FILLER_PAGES = 512,
    MAX_LOOKS = 4,
};

/* The kernel calls every page cached for a file that we may not write, so this tries to read some
 * without waiting. That starts to read them in. */
static bool is_still_cached(int fd, size_t size)
{
    char byte;
    return preadv2(fd, &(struct iovec){&byte, 1}, 1, (off_t)(size / 2), RWF_NOWAIT) >= 0 ||
           errno != EAGAIN;
}

static void drop_from_cache(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* Only pages that are on the disk can be dropped. */
    sync_file_range(
        fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* Returns whether the file had been dropped, or is too small to matter. */
static bool read_into_cache(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size = fd_size(fd);
    bool moved = size < MIN_MATTERING_BYTES || !is_still_cached(fd, size);
    /* A fast disk can finish the read that a look starts before the look returns. */
    for (int looks = 1; !moved && looks < MAX_LOOKS; looks++) {
        drop_from_cache(path);
        moved = !is_still_cached(fd, size);
    }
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
        drop_from_cache(movable[count++] = paths->items[i]);
    }
    if (!count)
        return fixed;
    /* The kernel hands out first what was freed last, so a filler takes some of that. */
    struct rng rng = {seed};
    size_t filler_bytes = (1 + rng_below(&rng, MAX_FILLER_PAGES)) * (size_t)sysconf(_SC_PAGESIZE);
    void *filler = mmap(NULL, filler_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    while (count) {
        size_t next = rng_below(&rng, count);
        fixed = read_into_cache(movable[next]) ? fixed : movable[next];
        movable[next] = movable[--count];
    }
    if (filler != MAP_FAILED)
        munmap(filler, filler_bytes);
    return fixed;
}
