#include "harness/files/disk.h"

#include <fts.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "analysis/base/file.h"

struct file_id {
    dev_t device;
    ino_t inode;
};

static int compare_ids(const void *first, const void *second)
{
    const struct file_id *a = first, *b = second;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
}

static bool is_new(struct disk_count *count, const struct stat *info)
{
    struct file_id id = {info->st_dev, info->st_ino};
    if (S_ISDIR(info->st_mode) || info->st_nlink < 2)
        return true;
    if (tfind(&id, &count->seen, compare_ids))
        return false;
    struct file_id *kept = xcalloc(1, sizeof(*kept));
    *kept = id;
    if (!tsearch(kept, &count->seen, compare_ids))
        free(kept);
    return true;
}

/* tree_walk() would stop at the first file that a running fpab has just removed. */
uint64_t disk_count_add(struct disk_count *count, const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    uint64_t bytes = 0;
    for (const FTSENT *file; (file = fts_read(walk));)
        if (file->fts_info != FTS_DP && file->fts_info != FTS_NS && file->fts_info != FTS_ERR &&
            is_new(count, file->fts_statp))
            bytes += 512 * (uint64_t)file->fts_statp->st_blocks;
    fts_close(walk);
    return bytes;
}

void disk_count_release(struct disk_count *count)
{
    tdestroy(count->seen, free);
    count->seen = NULL;
}

double disk_room(const char *path)
{
    AUTO_FREE char *existing = xstrdup(path);
    while (!path_exists(existing) && *path_base(existing))
        string_replace(&existing, path_dir(existing));
    struct statvfs disk;
    if (statvfs(existing, &disk) != 0 || !disk.f_blocks)
        return INFINITY;
    return (double)disk.f_frsize * (double)(geteuid() ? disk.f_bavail : disk.f_bfree);
}

char *disk_format(double bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    double step = pow(10, floor(log10(fmax(bytes, 1e3))) - 1);
    double size = round(bytes / step) * step / 1e3;
    size_t unit = 0;
    for (; size >= 1e3 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1e3;
    return xasprintf("%g %s", size, units[unit]);
}
