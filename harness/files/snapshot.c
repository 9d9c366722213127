#include "harness/files/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/numbers.h"
#include "harness/process/clock.h"

enum {
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONESHOT
};

struct node {
    char *name;
    ino_t inode;
    mode_t mode;
    off_t size;
    struct timespec modified, changed;
    /* Of a folder: */
    struct node *children; /* sorted */
    size_t count;
    int watch;       /* negative if it has none, and must be looked at every time */
    bool has_shared; /* a file in it can be written through a name elsewhere */
};

struct snapshot {
    const char *root;
    struct node top;
    int notify;
    struct numbers fired; /* by watch */
};

static void node_clear(struct node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        node_clear(&node->children[i]);
        free(node->children[i].name);
    }
    free(node->children);
    *node = (struct node){.name = node->name};
}

static void watch(const struct snapshot *snapshot, struct node *node, const char *path)
{
    node->watch = node->has_shared ? -1 : inotify_add_watch(snapshot->notify, path, EVENTS);
}

/* Returns whether it is a file with several names. */
static bool take(const struct snapshot *snapshot, struct node *node, const char *path)
{
    struct stat info = {0};
    lstat(path, &info);
    *node = (struct node){node->name,   info.st_ino,  info.st_mode, info.st_size,
                          info.st_mtim, info.st_ctim, .watch = -1};
    if (!S_ISDIR(info.st_mode))
        return info.st_nlink > 1;
    AUTO(strlist) names = {0};
    struct error unlisted;
    dir_list(path, &names, &unlisted);
    node->children = xcalloc(names.count, sizeof(*node->children));
    for (; node->count < names.count; node->count++) {
        struct node *child = &node->children[node->count];
        AUTO_FREE char *below = path_join(path, names.items[node->count]);
        child->name = xstrdup(names.items[node->count]);
        node->has_shared |= take(snapshot, child, below);
    }
    watch(snapshot, node, path);
    return false;
}

struct snapshot *snapshot_new(const char *root)
{
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
    *snapshot = (struct snapshot){.root = root, .notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    take(snapshot, &snapshot->top, root);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    node_clear(&snapshot->top);
    fd_close_at(&snapshot->notify);
    numbers_release(&snapshot->fired);
    free(snapshot);
}

static bool is_newer(const struct node *node, struct timespec moment)
{
    bool newer = !node->mode || clock_is_later(node->changed, moment);
    for (size_t i = 0; i < node->count && !newer; i++)
        newer = is_newer(&node->children[i], moment);
    return newer;
}

bool snapshot_is_newer(const struct snapshot *snapshot, struct timespec moment)
{
    return is_newer(&snapshot->top, moment);
}

static bool is_same(const struct node *node, const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0 || info.st_ino != node->inode || info.st_mode != node->mode)
        return false;
    return S_ISDIR(info.st_mode) ||
           (info.st_size == node->size &&
            memcmp(&info.st_mtim, &node->modified, sizeof(node->modified)) == 0 &&
            memcmp(&info.st_ctim, &node->changed, sizeof(node->changed)) == 0);
}

static int by_name(const void *name, const void *node)
{
    return strcmp(name, ((const struct node *)node)->name);
}

static struct node *child_named(const struct node *node, const char *name)
{
    return node->count ? bsearch(name, node->children, node->count, sizeof(*node), by_name) : NULL;
}

struct search {
    struct snapshot *snapshot;
    bool thorough;
    struct strlist *paths;
};

static void add_change(const struct search *search, const char *path)
{
    strlist_add(search->paths, path_below(path, search->snapshot->root));
}

static bool add_new_names(const struct search *search, const struct node *node, const char *path,
                          struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!child_named(node, names.items[i])) {
            AUTO_FREE char *below = path_join(path, names.items[i]);
            add_change(search, below);
        }
    return true;
}

static bool search_folder(const struct search *search, struct node *node, const char *path,
                          struct error *err)
{
    bool stirred = search->thorough || node->watch < 0 ||
                   numbers_at(&search->snapshot->fired, (size_t)node->watch) > 0;
    if (stirred)
        watch(search->snapshot, node, path);
    if (stirred && !add_new_names(search, node, path, err))
        return false;
    for (struct node *child = node->children; child < node->children + node->count; child++) {
        if (!stirred && !S_ISDIR(child->mode))
            continue;
        AUTO_FREE char *below = path_join(path, child->name);
        if (stirred && !is_same(child, below))
            add_change(search, below);
        else if (S_ISDIR(child->mode) && !search_folder(search, child, below, err))
            return false;
    }
    return true;
}

/* Returns false if events were lost. */
static bool collect_events(struct snapshot *snapshot)
{
    _Alignas(struct inotify_event) char bytes[16384];
    bool whole = true;
    for (ssize_t got; (got = read(snapshot->notify, bytes, sizeof(bytes))) > 0;)
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const void *)at;
            whole &= event->wd >= 0;
            if (event->wd >= 0)
                *numbers_slot(&snapshot->fired, (size_t)event->wd) = 1;
            at += sizeof(*event) + event->len;
        }
    return whole;
}

bool snapshot_find_changes(struct snapshot *snapshot, bool thorough, struct strlist *paths,
                           struct error *err)
{
    struct search search = {snapshot, !collect_events(snapshot) || thorough, paths};
    return search_folder(&search, &snapshot->top, snapshot->root, err);
}

void snapshot_update(struct snapshot *snapshot, const char *relative)
{
    AUTO(strlist) names = {0};
    strlist_split(&names, relative, "/");
    struct node *node = &snapshot->top;
    for (size_t i = 0; node && i < names.count; i++)
        node = child_named(node, names.items[i]);
    if (!node)
        return;
    AUTO_FREE char *path = path_join(snapshot->root, relative);
    node_clear(node);
    take(snapshot, node, path);
}
