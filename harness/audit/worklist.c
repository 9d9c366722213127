#include "harness/audit/worklist.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/audit/code_file.h"
#include "harness/distro/listing.h"
#include "harness/distro/package_file.h"

struct finder {
    struct worklist *list;
    struct inventory *inventory;
    bool opens_archives;
    size_t loose;        /* the package of files that have none; NOT_INDEXED until one is met */
    const char *given;   /* and its name */
    bool asked;          /* for the next two */
    struct index owners; /* of installed paths, as places among the next */
    struct inventory installed;
    struct numbers places; /* of those in the inventory, plus one; 0 if they are not in it */
};

static void finder_release(struct finder *finder)
{
    index_release(&finder->owners);
    inventory_release(&finder->installed);
    numbers_release(&finder->places);
}

static bool is_new(struct worklist *list, const struct stat *info, size_t package)
{
    AUTO_FREE char *key =
        xasprintf("%zu %ju %ju", package, (uintmax_t)info->st_dev, (uintmax_t)info->st_ino);
    return index_set(&list->seen, key, 0) == NOT_INDEXED;
}

static void add_item(struct worklist *list, const char *path, const struct stat *info,
                     size_t package, bool is_archive)
{
    *ARRAY_PUSH(list->items, list->count) =
        (struct work_item){xstrdup(path), package, (uint64_t)info->st_size, is_archive};
}

static void add_installed(void *context, const char *path)
{
    struct finder *finder = context;
    size_t package = finder->inventory->count - 1;
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        (info.st_nlink == 1 || is_new(finder->list, &info, package)))
        add_item(finder->list, path, &info, package, false);
}

/* dpkg may know /usr/bin/sed as /bin/sed. */
static const char *without_usr(const char *path)
{
    return path_below(path, "/usr") ? text_after(path, "/usr") : path;
}

static void note_owner(void *context, const char *path)
{
    struct finder *finder = context;
    index_set(&finder->owners, without_usr(path), finder->installed.count - 1);
}

static size_t add_package(struct inventory *inventory, const char *name)
{
    ARRAY_PUSH(inventory->packages, inventory->count)->name = xstrdup(name);
    return inventory->count - 1;
}

static size_t package_of(struct finder *finder, const char *real)
{
    struct error no_packages;
    if (!finder->asked && text_fits("/@(usr|opt|bin|sbin|lib*)/*", real)) {
        finder->asked = true;
        listing_installed(&finder->installed, note_owner, finder, &no_packages);
    }
    size_t owner = index_get(&finder->owners, without_usr(real));
    if (owner == NOT_INDEXED && finder->loose == NOT_INDEXED)
        finder->loose = add_package(finder->inventory, finder->given);
    if (owner == NOT_INDEXED)
        return finder->loose;
    double *place = numbers_slot(&finder->places, owner);
    if (*place == 0) {
        record_copy(&audited_package_type,
                    ARRAY_PUSH(finder->inventory->packages, finder->inventory->count),
                    &finder->installed.packages[owner]);
        *place = (double)finder->inventory->count;
    }
    return (size_t)*place - 1;
}

static void add_entry(struct finder *finder, const FTSENT *entry, const char *real)
{
    const char *path = entry->fts_path;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR) {
        size_t package = package_of(finder, real);
        code_file_add_unreadable(&finder->inventory->packages[package], path,
                                 strerror(entry->fts_errno));
    }
    if (entry->fts_info != FTS_F || !is_new(finder->list, entry->fts_statp, 0))
        return;
    bool is_archive = finder->opens_archives && (text_fits("*.@(deb|udeb|rpm)", path) ||
                                                 (!entry->fts_level && package_file_is_one(path)));
    add_item(finder->list, path, entry->fts_statp,
             is_archive ? add_package(finder->inventory, path) : package_of(finder, real),
             is_archive);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_tree(struct finder *finder, const char *given, struct error *err)
{
    AUTO_FREE char *top = xstrdup(given);
    for (size_t length = strlen(top); length > 1 && top[length - 1] == '/';)
        top[--length] = '\0';
    AUTO_FREE char *real_top = realpath(top, NULL);
    FTS *walk = real_top ? fts_open((char *[]){top, NULL},
                                    FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name)
                         : NULL;
    if (!walk)
        return error_errno(err, "cannot audit %s", given);
    finder->given = top;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        const char *below = entry->fts_path + strlen(top);
        AUTO_FREE char *real =
            *below ? path_join(real_top, below + (*below == '/')) : xstrdup(real_top);
        if (entry->fts_info == FTS_D && text_fits("*(/)@(proc|sys|dev)", real))
            fts_set(walk, entry, FTS_SKIP);
        else
            add_entry(finder, entry, real);
    }
    fts_close(walk);
    finder->given = NULL;
    finder->loose = NOT_INDEXED;
    return true;
}

bool worklist_make(struct worklist *list, struct inventory *inventory, const struct strlist *paths,
                   struct error *err)
{
    AUTO(finder) finder = {list, inventory, .opens_archives = true, .loose = NOT_INDEXED};
    for (size_t i = 0; i < paths->count; i++)
        if (!add_tree(&finder, paths->items[i], err))
            return false;
    return paths->count || listing_installed(inventory, add_installed, &finder, err);
}

void worklist_add_unpacked(struct worklist *list, struct inventory *inventory, const char *dir)
{
    AUTO(finder) finder = {list, inventory, .loose = 0, .asked = true};
    struct error err;
    if (!add_tree(&finder, dir, &err))
        code_file_add_unreadable(inventory->packages, dir, err.text);
}

void worklist_release(struct worklist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    index_release(&list->seen);
}
