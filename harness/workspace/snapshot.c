#include "harness/workspace/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/process/clock.h"

enum {
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONESHOT
};

struct snapshot_node {
    char *name;
    ino_t inode;
    mode_t mode;
    off_t size;
    struct timespec modified, changed;
    /* Of a folder: */
    struct snapshot_node *children; /* sorted */
    size_t count;
    int watch;       /* negative if it has none, and must be looked at every time */
    bool has_shared; /* a file in it can be written through a name elsewhere */
};

struct snapshot {
    char *root;
    struct snapshot_node top;
    int notify;
    bool *fired; /* for each watch descriptor: whether it has reported an event */
    size_t fired_count;
};

static void node_clear(struct snapshot_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        node_clear(&node->children[i]);
        free(node->children[i].name);
    }
    free(node->children);
    *node = (struct snapshot_node){.name = node->name};
}

static void watch(const struct snapshot *snapshot, struct snapshot_node *node, const char *path)
{
    node->watch = node->has_shared ? -1 : inotify_add_watch(snapshot->notify, path, EVENTS);
}

/* Returns whether it is a file with several names. */
static bool record_node(const struct snapshot *snapshot, struct snapshot_node *node,
                        const char *path)
{
    struct stat info = {0};
    lstat(path, &info);
    *node = (struct snapshot_node){node->name,   info.st_ino,  info.st_mode, info.st_size,
                                   info.st_mtim, info.st_ctim, .watch = -1};
    if (!S_ISDIR(info.st_mode))
        return info.st_nlink > 1;
    AUTO(strlist) entries = {0};
    dir_find(&entries, path, "*");
    node->children = xcalloc(entries.count, sizeof(*node->children));
    for (; node->count < entries.count; node->count++) {
        struct snapshot_node *child = &node->children[node->count];
        child->name = xstrdup(path_base(entries.items[node->count]));
        node->has_shared |= record_node(snapshot, child, entries.items[node->count]);
    }
    watch(snapshot, node, path);
    return false;
}

struct snapshot *snapshot_new(const char *root)
{
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
    *snapshot =
        (struct snapshot){.root = xstrdup(root), .notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    record_node(snapshot, &snapshot->top, root);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    node_clear(&snapshot->top);
    fd_close_at(&snapshot->notify);
    free(snapshot->fired);
    free(snapshot->root);
    free(snapshot);
}

static bool is_newer(const struct snapshot_node *node, struct timespec moment)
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

static bool is_same(const struct snapshot_node *node, const char *path)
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
    return strcmp(name, ((const struct snapshot_node *)node)->name);
}

static struct snapshot_node *child_named(const struct snapshot_node *node, const char *name)
{
    return node->count ? bsearch(name, node->children, node->count, sizeof(*node), by_name) : NULL;
}

struct change_search {
    struct snapshot *snapshot;
    bool thorough;
    struct strlist *paths;
};

static void add_change(const struct change_search *search, const char *path)
{
    strlist_add(search->paths, path_below(path, search->snapshot->root));
}

static bool add_new_names(const struct change_search *search, const struct snapshot_node *node,
                          const char *path, struct error *err)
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

static bool search_folder(const struct change_search *search, struct snapshot_node *node,
                          const char *path, struct error *err)
{
    const struct snapshot *snapshot = search->snapshot;
    bool touched = search->thorough || node->watch < 0 ||
                   ((size_t)node->watch < snapshot->fired_count && snapshot->fired[node->watch]);
    if (touched)
        watch(snapshot, node, path);
    if (touched && !add_new_names(search, node, path, err))
        return false;
    for (struct snapshot_node *child = node->children; child < node->children + node->count;
         child++) {
        if (!touched && !S_ISDIR(child->mode))
            continue;
        AUTO_FREE char *below = path_join(path, child->name);
        if (touched && !is_same(child, below))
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
            while (event->wd >= (int)snapshot->fired_count)
                (void)ARRAY_PUSH(snapshot->fired, snapshot->fired_count);
            if (event->wd >= 0)
                snapshot->fired[event->wd] = true;
            at += sizeof(*event) + event->len;
        }
    return whole;
}

bool snapshot_find_changes(struct snapshot *snapshot, bool thorough, struct strlist *paths,
                           struct error *err)
{
    struct change_search search = {snapshot, !collect_events(snapshot) || thorough, paths};
    return search_folder(&search, &snapshot->top, snapshot->root, err);
}

void snapshot_update(struct snapshot *snapshot, const char *relative)
{
    AUTO(strlist) names = {0};
    strlist_split(&names, relative, "/");
    struct snapshot_node *node = &snapshot->top;
    for (size_t i = 0; node && i < names.count; i++)
        node = child_named(node, names.items[i]);
    if (!node)
        return;
    AUTO_FREE char *path = path_join(snapshot->root, relative);
    node_clear(node);
    record_node(snapshot, node, path);
}
