#include "harness/workspace/snapshot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/process/clock.h"

/* Each watch reports only once, so that the workload's later writes cost it nothing. */
enum {
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
             IN_MOVE_SELF | IN_ONESHOT
};

/* Watches are scarce too. In a copy, of which there may be a hundred, smaller folders get none. */
enum { MIN_WATCHED_IN_COPY = 8 };

/* A user can have only 128 instances of inotify, so a snapshot shares one with its copies. */
struct watches {
    int notify;
    struct snapshot_node **nodes; /* by watch descriptor; NULL for one that is over */
    size_t count;
    uint64_t losses; /* how often the kernel has dropped reports */
};

struct snapshot {
    char *root;
    struct snapshot_node top;
    struct watches *watches;
    bool is_copy;
    uint64_t known_losses; /* those that a whole search has made up for */
};

static void ask_for_look(struct snapshot_node *node)
{
    node->must_look = true;
    while ((node = node->parent))
        node->must_look_below = true;
}

static void note_writing(struct snapshot_node *node)
{
    for (; node; node = node->parent)
        node->was_written = true;
}

static void forget_watch(struct watches *watches, struct snapshot_node *node)
{
    if (node->watch >= 0 && watches->nodes[node->watch] == node)
        watches->nodes[node->watch] = NULL;
    node->watch = -1;
}

static void watch(struct snapshot *snapshot, struct snapshot_node *node, const char *path)
{
    struct watches *watches = snapshot->watches;
    forget_watch(watches, node);
    if (!snapshot->is_copy || node->count >= MIN_WATCHED_IN_COPY)
        node->watch = inotify_add_watch(watches->notify, path, EVENTS);
    while (node->watch >= (int)watches->count)
        (void)ARRAY_PUSH(watches->nodes, watches->count);
    if (node->watch >= 0)
        watches->nodes[node->watch] = node;
    node->must_look = false;
    if (S_ISDIR(node->mode) && (node->watch < 0 || node->has_shared))
        ask_for_look(node);
}

static void node_clear(struct snapshot *snapshot, struct snapshot_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        node_clear(snapshot, &node->children[i]);
        free(node->children[i].name);
    }
    free(node->children);
    forget_watch(snapshot->watches, node);
}

/* A name beside an open folder costs the kernel far less than a long path. */
static int open_folder(const char *path)
{
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Records the file @name in the open @folder. Returns whether it is a file with several names. */
static bool record_file(struct snapshot_node *node, int folder, const char *name)
{
    struct stat info = {0};
    fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW);
    *node = (struct snapshot_node){node->name,
                                   node->parent,
                                   .inode = info.st_ino,
                                   .size = info.st_size,
                                   .disk_bytes = 512 * (uint64_t)info.st_blocks,
                                   .modified = info.st_mtim,
                                   .changed = info.st_ctim,
                                   .mode = info.st_mode,
                                   .watch = -1};
    return !S_ISDIR(info.st_mode) && info.st_nlink > 1;
}

static void record_content(struct snapshot *snapshot, struct snapshot_node *node, const char *path)
{
    struct strlist names = {0};
    struct error counts_as_empty;
    dir_list(path, &names, &counts_as_empty);
    node->children = xcalloc(names.count, sizeof(*node->children));
    int folder = open_folder(path);
    for (; node->count < names.count; node->count++) {
        struct snapshot_node *child = &node->children[node->count];
        *child = (struct snapshot_node){names.items[node->count], .parent = node};
        node->has_shared |= record_file(child, folder, child->name);
    }
    fd_close_at(&folder);
    free(names.items);
    watch(snapshot, node, path);
    for (size_t i = 0; i < node->count; i++)
        if (S_ISDIR(node->children[i].mode)) {
            AUTO_FREE char *below = path_join(path, node->children[i].name);
            record_content(snapshot, &node->children[i], below);
        }
}

static void record_path(struct snapshot *snapshot, struct snapshot_node *node, const char *path)
{
    record_file(node, AT_FDCWD, path);
    if (S_ISDIR(node->mode))
        record_content(snapshot, node, path);
}

struct snapshot *snapshot_new(const char *root, const struct snapshot *original)
{
    struct watches *watches = original ? original->watches : xcalloc(1, sizeof(*watches));
    if (!original)
        watches->notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
    *snapshot = (struct snapshot){xstrdup(root), .watches = watches, .is_copy = original != NULL,
                                  .known_losses = watches->losses};
    record_path(snapshot, &snapshot->top, root);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    node_clear(snapshot, &snapshot->top);
    if (!snapshot->is_copy) {
        fd_close_at(&snapshot->watches->notify);
        free(snapshot->watches->nodes);
        free(snapshot->watches);
    }
    free(snapshot->root);
    free(snapshot);
}

const struct snapshot_node *snapshot_top(const struct snapshot *snapshot)
{
    return &snapshot->top;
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

/* A folder whose entries have changed is still the same folder. */
static bool is_same(struct snapshot_node *node, int folder)
{
    struct stat info;
    if (fstatat(folder, node->name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
        info.st_ino != node->inode || info.st_mode != node->mode)
        return false;
    bool is_untouched = info.st_size == node->size &&
                        memcmp(&info.st_mtim, &node->modified, sizeof(node->modified)) == 0 &&
                        memcmp(&info.st_ctim, &node->changed, sizeof(node->changed)) == 0;
    if (!is_untouched)
        note_writing(node);
    return is_untouched || S_ISDIR(info.st_mode);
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
    bool thorough, renews_watches;
    struct strlist *paths;
};

static void add_change(const struct change_search *search, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    strlist_add(search->paths, path_below(path, search->snapshot->root));
}

/* Adds the entries of the folder @node that are new, and sets @differs for its other ones. */
static bool compare_entries(const struct change_search *search, struct snapshot_node *node,
                            const char *path, bool *differs, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!child_named(node, names.items[i])) {
            note_writing(node);
            add_change(search, path, names.items[i]);
        }
    AUTO_CLOSE int folder = open_folder(path);
    if (folder < 0)
        return error_errno(err, "cannot open %s", path);
    for (size_t i = 0; i < node->count; i++)
        differs[i] = !is_same(&node->children[i], folder);
    return true;
}

static bool search_folder(const struct change_search *search, struct snapshot_node *node,
                          const char *path, struct error *err)
{
    AUTO_FREE bool *differs = xcalloc(node->count, sizeof(*differs));
    node->must_look_below = false;
    if (search->thorough || node->must_look) {
        if (node->must_look || search->renews_watches)
            watch(search->snapshot, node, path);
        if (!compare_entries(search, node, path, differs, err))
            return false;
    }
    for (size_t i = 0; i < node->count; i++) {
        struct snapshot_node *child = &node->children[i];
        if (differs[i]) {
            add_change(search, path, child->name);
        } else if (S_ISDIR(child->mode) &&
                   (search->thorough || child->must_look || child->must_look_below)) {
            AUTO_FREE char *below = path_join(path, child->name);
            if (!search_folder(search, child, below, err))
                return false;
        }
    }
    return true;
}

void snapshot_take_reports(struct snapshot *snapshot)
{
    struct watches *watches = snapshot->watches;
    _Alignas(struct inotify_event) char bytes[16384];
    for (ssize_t got; (got = read(watches->notify, bytes, sizeof(bytes))) > 0;)
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const void *)at;
            struct snapshot_node *node = event->wd >= 0 ? watches->nodes[event->wd] : NULL;
            watches->losses += event->wd < 0;
            if (node) {
                forget_watch(watches, node);
                ask_for_look(node);
                note_writing(node);
            }
            at += sizeof(*event) + event->len;
        }
}

bool snapshot_find_changes(struct snapshot *snapshot, bool thorough, struct strlist *paths,
                           struct error *err)
{
    snapshot_take_reports(snapshot);
    bool has_lost = snapshot->known_losses != snapshot->watches->losses;
    struct change_search search = {snapshot, thorough || has_lost, has_lost, paths};
    snapshot->known_losses = snapshot->watches->losses;
    bool ok = search_folder(&search, &snapshot->top, snapshot->root, err);
    /* A search that broke off has used up reports too. */
    snapshot->watches->losses += !ok;
    return ok;
}

static struct snapshot_node *find_node(struct snapshot *snapshot, const char *relative)
{
    AUTO(strlist) names = {0};
    strlist_split(&names, relative, "/");
    struct snapshot_node *node = &snapshot->top;
    for (size_t i = 0; node && i < names.count; i++)
        node = child_named(node, names.items[i]);
    return node;
}

void snapshot_update(struct snapshot *snapshot, const char *relative)
{
    struct snapshot_node *node = find_node(snapshot, relative);
    if (!node)
        return;
    AUTO_FREE char *path = path_join(snapshot->root, relative);
    node_clear(snapshot, node);
    record_path(snapshot, node, path);
    node->was_changed = true;
    note_writing(node);
}

void snapshot_watch_file(struct snapshot *snapshot, const char *relative)
{
    struct snapshot_node *node = find_node(snapshot, relative);
    AUTO_FREE char *path = path_join(snapshot->root, relative);
    if (node && S_ISREG(node->mode))
        watch(snapshot, node, path);
}

bool snapshot_was_written(struct snapshot *snapshot, const char *relative)
{
    const struct snapshot_node *node = find_node(snapshot, relative);
    bool was_written = !node || node->was_written;
    for (; node; node = node->parent)
        was_written |= node->was_changed;
    return was_written;
}
