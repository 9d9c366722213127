#include "harness/distro/root_sharing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"

struct search {
    const struct strlist *roots;
    const char *folder; /* in each root */
};

static bool looks_equal(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_mode == b->st_mode && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool has_same_content(const char *first, const char *second)
{
    AUTO_FREE char *ours = NULL;
    AUTO_FREE char *theirs = NULL;
    struct error unreadable; /* such a file is not shared */
    return hash_of_file(first, &ours, &unreadable) && hash_of_file(second, &theirs, &unreadable) &&
           text_equal(ours, theirs);
}

/* Sharing only saves room, so a link that cannot be made is no failure. The folder keeps its time,
 * because programs such as fontconfig tell by that whether their caches are up to date. */
static bool replace_with_link(const char *other, const char *path, struct error *err)
{
    AUTO_FREE char *folder = path_dir(path);
    AUTO_FREE char *draft = xasprintf("%s.new-link", path);
    struct stat before;
    if (stat(folder, &before) != 0 || link(other, draft) != 0)
        return true;
    return (rename(draft, path) == 0 &&
            utimensat(AT_FDCWD, folder, (struct timespec[]){before.st_atim, before.st_mtim}, 0) ==
                0) ||
           error_errno(err, "cannot replace %s", path);
}

static bool share_file(void *context, const struct tree_entry *entry, struct error *err)
{
    const struct search *search = context;
    for (size_t i = 0; S_ISREG(entry->info.st_mode) && i < search->roots->count; i++) {
        AUTO_FREE char *other =
            xasprintf("%s/%s/%s", search->roots->items[i], search->folder, entry->relative);
        struct stat info;
        if (lstat(other, &info) != 0 || !looks_equal(&entry->info, &info))
            continue;
        if (info.st_ino == entry->info.st_ino)
            return true;
        /* A link to a folder may have led out of that root, to one of this system's files. */
        AUTO_FREE char *real = realpath(other, NULL);
        if (text_equal(real, other) && has_same_content(other, entry->path))
            return replace_with_link(other, entry->path, err);
    }
    return true;
}

bool root_share_files(const char *dir, const char *parent, struct error *err)
{
    /* The other folders are small, or have this system's files mounted on them. */
    static const char *const folders[] = {"etc", "opt", "usr", "var/lib"};
    AUTO_FREE char *area = path_dir(dir);
    AUTO(strlist) roots = {0};
    /* Most files are the parent's, so the search ends soonest if that comes first. */
    if (parent)
        strlist_add(&roots, parent);
    dir_find(&roots, area, "+([0-9a-f])");
    for (size_t i = 0; roots.count && i < COUNT_OF(folders); i++) {
        AUTO_FREE char *top = path_join(dir, folders[i]);
        struct search search = {&roots, folders[i]};
        if (path_is_dir(top) && !tree_walk(top, share_file, &search, err))
            return false;
    }
    return true;
}
