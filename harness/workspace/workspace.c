#include "harness/workspace/workspace.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "harness/files/disk.h"
#include "harness/files/tree.h"
#include "harness/tool/command.h"

#define LANES_FOLDER "lanes"
#define SLOT_NAME "%zu-%zu" /* the numbers of a workload and of a path */

enum { PATHS_AT_ONCE = 500 };

/* The paths that one workload has changed. Between its turns, its version of each lies aside in
 * own_slot(). During its turn, the build's version lies in build_slot(). Either may be absent. */
struct workload_changes {
    struct strlist paths;
    bool has_run;
};

/* Its time tells when the folder was last known to equal the build. */
static char *clean_mark(const char *dir)
{
    return xasprintf("%s.clean", dir);
}

static bool mark_clean(const char *dir, struct error *err)
{
    AUTO_FREE char *mark = clean_mark(dir);
    return tree_remove(mark, err) && file_write(mark, "", err);
}

/* cp shares the blocks where the file system can, and keeps holes and hard links. */
static bool copy_paths(const char *kept, const char *dir, const struct strlist *paths,
                       struct error *err)
{
    for (size_t done = 0; done < paths->count;) {
        AUTO(strlist) argv = {0};
        STRLIST_ADD(&argv, "cp", "--archive", "--reflink=auto", "--parents", "-t", dir, "--");
        while (done < paths->count && argv.count < PATHS_AT_ONCE)
            strlist_add(&argv, paths->items[done++]);
        if (!command_run(&(struct command){.argv = (const char *const *)argv.items,
                                           .dir = kept,
                                           .package = "coreutils"},
                         err))
            return false;
    }
    return true;
}

static bool copy_all(const char *dir, const char *kept, struct error *err)
{
    AUTO_FREE char *mark = clean_mark(dir);
    AUTO(strlist) names = {0};
    return tree_remove(mark, err) && tree_reset(dir, err) && dir_list(kept, &names, err) &&
           copy_paths(kept, dir, &names, err) && mark_clean(dir, err);
}

/* Builds leave files that even their owner may not copy, and folders that it may not change. */
static bool grant_access(void *context, const struct tree_entry *entry, struct error *err)
{
    (void)context;
    mode_t mode = entry->info.st_mode, needed = S_ISDIR(mode) ? S_IRWXU : S_IRUSR;
    return (mode & needed) == needed || chmod(entry->path, (mode | needed) & ALLPERMS) == 0 ||
           error_errno(err, "cannot change the mode of %s", entry->path);
}

bool workspace_create(const char *dir, const char *kept, struct error *err)
{
    return tree_walk(dir, grant_access, NULL, err) &&
           (rename(dir, kept) == 0 || error_errno(err, "cannot move %s", dir)) &&
           copy_all(dir, kept, err);
}

bool workspace_repair(const char *dir, const char *kept, struct error *err)
{
    AUTO_FREE char *mark = clean_mark(dir);
    return (path_exists(mark) && path_is_dir(dir)) || copy_all(dir, kept, err);
}

bool workspace_open(struct workspace *workspace, const char *dir, const char *kept,
                    struct error *err)
{
    if (workspace->snapshot)
        return true;
    AUTO_FREE char *mark = clean_mark(dir);
    AUTO_FREE char *aside = xasprintf("%s.aside", dir);
    struct stat clean = {0};
    stat(mark, &clean);
    struct snapshot *snapshot = snapshot_new(dir, NULL);
    if (snapshot_is_newer(snapshot, clean.st_mtim)) {
        snapshot_free(snapshot);
        if (!copy_all(dir, kept, err))
            return false;
        snapshot = snapshot_new(dir, NULL);
    }
    *workspace =
        (struct workspace){xstrdup(dir), xstrdup(kept), xstrdup(aside), .snapshot = snapshot};
    return tree_remove(mark, err) && tree_reset(aside, err);
}

/* Nothing to move is no error. Moving a folder needs the right to write to it. */
static bool move(const char *from, const char *to, struct error *err)
{
    struct stat info;
    if (lstat(from, &info) != 0)
        return true;
    bool locked = S_ISDIR(info.st_mode) && !(info.st_mode & S_IWUSR);
    if (locked)
        chmod(from, S_IRWXU);
    return (rename(from, to) == 0 && (!locked || chmod(to, info.st_mode & ALLPERMS) == 0)) ||
           error_errno(err, "cannot move %s", from);
}

/* Where the present workload's version of its changed path @number lies between its turns. */
static char *own_slot(const struct workspace *workspace, size_t number)
{
    return xasprintf("%s/" SLOT_NAME, workspace->aside,
                     (size_t)(workspace->present - workspace->workloads), number);
}

static char *build_slot(const struct workspace *workspace, size_t number)
{
    return xasprintf("%s/build-%zu", workspace->aside, number);
}

/* Moves the present workload's @changed paths aside, and brings back the build's. */
static bool take_out(const struct workspace *workspace, const struct strlist *changed,
                     struct error *err)
{
    const struct strlist *known = &workspace->present->paths;
    AUTO(index) places = {0};
    AUTO(strlist) missing = {0};
    for (size_t i = 0; i < known->count; i++)
        index_set(&places, known->items[i], i);
    for (size_t i = 0; i < changed->count; i++) {
        size_t place = index_get(&places, changed->items[i]);
        AUTO_FREE char *path = path_join(workspace->dir, changed->items[i]);
        AUTO_FREE char *original = path_join(workspace->kept, changed->items[i]);
        AUTO_FREE char *own = own_slot(workspace, i);
        AUTO_FREE char *spare = build_slot(workspace, place);
        if (!move(path, own, err) || (place != NOT_INDEXED && !move(spare, path, err)))
            return false;
        if (place == NOT_INDEXED && path_exists(original))
            strlist_add(&missing, changed->items[i]);
    }
    for (size_t i = 0; i < known->count; i++) {
        AUTO_FREE char *unused = build_slot(workspace, i);
        if (!tree_remove(unused, err))
            return false;
    }
    return copy_paths(workspace->kept, workspace->dir, &missing, err);
}

/* The kernel tells no folder of a new hard link to one of its files, so the turn with the set-up
 * and the last one end with a look at everything. */
static bool leave(struct workspace *workspace, bool last, struct error *err)
{
    struct workload_changes *changes = workspace->present;
    AUTO(strlist) changed = {0};
    if (!snapshot_find_changes(workspace->snapshot, last || !changes->has_run, &changed, err) ||
        !take_out(workspace, &changed, err))
        return false;
    for (size_t i = 0; i < changed.count; i++)
        snapshot_update(workspace->snapshot, changed.items[i]);
    strlist_release(&changes->paths);
    strlist_extend(&changes->paths, &changed);
    changes->has_run = true;
    workspace->present = NULL;
    return true;
}

bool workspace_leave(struct workspace *workspace, struct error *err)
{
    return !workspace->present || leave(workspace, false, err) ||
           error_context(err, "cannot clear the workspace");
}

bool workspace_holds(const struct workspace *workspace, size_t workload)
{
    return workload < workspace->workload_count &&
           workspace->present == workspace->workloads + workload;
}

bool workspace_enter(struct workspace *workspace, size_t workload, struct error *err)
{
    if (workspace_holds(workspace, workload))
        return true;
    if (!workspace_leave(workspace, err))
        return false;
    while (workspace->workload_count <= workload)
        (void)ARRAY_PUSH(workspace->workloads, workspace->workload_count);
    workspace->present = &workspace->workloads[workload];
    const struct strlist *paths = &workspace->present->paths;
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *path = path_join(workspace->dir, paths->items[i]);
        AUTO_FREE char *own = own_slot(workspace, i);
        AUTO_FREE char *spare = build_slot(workspace, i);
        if (!move(path, spare, err) || !move(own, path, err))
            return false;
    }
    return true;
}

static char *lane_path(const struct workspace *workspace, size_t number, const char *part)
{
    return xasprintf("%s/" LANES_FOLDER "/%zu/%s", workspace->aside, number, part);
}

/* Returns the names of all that the workloads have lying aside. */
static struct strlist filled_slots(const struct workspace *workspace)
{
    struct strlist slots = {0};
    for (size_t workload = 0; workload < workspace->workload_count; workload++)
        for (size_t i = 0; i < workspace->workloads[workload].paths.count; i++) {
            AUTO_FREE char *name = xasprintf(SLOT_NAME, workload, i);
            AUTO_FREE char *slot = path_join(workspace->aside, name);
            if (lstat(slot, &(struct stat){0}) == 0)
                strlist_add(&slots, name);
        }
    return slots;
}

uint64_t workspace_plan_lanes(struct workspace *workspace, const struct lane_needs *needs)
{
    snapshot_take_reports(workspace->snapshot);
    lane_plan_release(&workspace->plan);
    workspace->plan = lane_plan_make(workspace->snapshot, needs);
    for (size_t i = 0; i < workspace->plan.borrowed.count; i++)
        snapshot_watch_file(workspace->snapshot, workspace->plan.borrowed.items[i]);
    AUTO(strlist) slots = filled_slots(workspace);
    AUTO(disk_count) count = {0};
    uint64_t bytes = workspace->plan.disk_bytes;
    for (size_t i = 0; i < slots.count; i++) {
        AUTO_FREE char *slot = path_join(workspace->aside, slots.items[i]);
        bytes += disk_count_add(&count, slot);
    }
    return bytes;
}

/* Makes in @dir an empty file or folder like each that @from has at the @paths. */
static bool make_empty(const char *from, const char *dir, const struct strlist *paths,
                       struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *original = path_join(from, paths->items[i]);
        AUTO_FREE char *path = path_join(dir, paths->items[i]);
        struct stat info;
        if (lstat(original, &info) != 0)
            return error_errno(err, "cannot examine %s", original);
        if (!(S_ISDIR(info.st_mode) ? dir_create(path, err) : file_write(path, "", err)))
            return false;
        if (chmod(path, info.st_mode & ALLPERMS) != 0)
            return error_errno(err, "cannot change the mode of %s", path);
    }
    return true;
}

bool workspace_make_lane_copy(const struct workspace *workspace, size_t number, struct error *err)
{
    const struct lane_plan *plan = &workspace->plan;
    AUTO(strlist) slots = filled_slots(workspace);
    AUTO_FREE char *dir = lane_path(workspace, number, "dir");
    AUTO_FREE char *aside = lane_path(workspace, number, "aside");
    return dir_create(dir, err) && dir_create(aside, err) &&
           make_empty(workspace->dir, dir, &plan->folders, err) &&
           make_empty(workspace->dir, dir, &plan->borrowed, err) &&
           copy_paths(workspace->dir, dir, &plan->copied, err) &&
           copy_paths(workspace->aside, aside, &slots, err);
}

struct workspace workspace_open_lane_copy(const struct workspace *workspace, size_t number)
{
    struct workspace copy = {lane_path(workspace, number, "dir"), xstrdup(workspace->kept),
                             lane_path(workspace, number, "aside"), .is_lane_copy = true};
    copy.snapshot = snapshot_new(copy.dir, workspace->snapshot);
    for (size_t i = 0; i < workspace->workload_count; i++) {
        struct workload_changes *changes = ARRAY_PUSH(copy.workloads, copy.workload_count);
        strlist_extend(&changes->paths, &workspace->workloads[i].paths);
        changes->has_run = workspace->workloads[i].has_run;
    }
    return copy;
}

/* Returns a new path that the @copy borrows and the @original has had written to, or NULL. */
static char *find_written(const struct workspace *copy, const struct workspace *original)
{
    const struct strlist *borrowed = &original->plan.borrowed;
    if (borrowed->count)
        snapshot_take_reports(original->snapshot);
    for (size_t i = 0; i < borrowed->count; i++)
        if (snapshot_was_written(original->snapshot, borrowed->items[i]) &&
            !strlist_has(&copy->copied_later, borrowed->items[i]) &&
            !strlist_has(&original->too_large, borrowed->items[i]))
            return xstrdup(borrowed->items[i]);
    return NULL;
}

/* Removing a mount's place from outside its namespace ends the mount. */
bool workspace_follow(struct workspace *copy, struct workspace *original, struct error *err)
{
    AUTO_FREE char *path = find_written(copy, original);
    if (!path)
        return true;
    AUTO_FREE char *kept = path_join(copy->kept, path);
    AUTO_FREE char *place = path_join(copy->dir, path);
    AUTO(disk_count) count = {0};
    uint64_t bytes = disk_count_add(&count, kept);
    if (bytes > copy->spare_bytes) {
        strlist_add(&original->too_large, path);
        return error_set(err,
                         "unlike its first runs, a later one wrote to %s, which is too large to "
                         "copy for each lane (add --lanes 1)",
                         path);
    }
    copy->spare_bytes -= bytes;
    strlist_add(&copy->copied_later, path);
    if (!workspace_leave(copy, err) || !tree_remove(place, err) ||
        !copy_paths(copy->kept, copy->dir, &(struct strlist){&path, 1}, err))
        return false;
    snapshot_update(copy->snapshot, path);
    return workspace_follow(copy, original, err);
}

void workspace_drop_lane_copies(const struct workspace *workspace)
{
    AUTO_FREE char *copies = path_join(workspace->aside, LANES_FOLDER);
    struct error removed_at_close;
    tree_remove(copies, &removed_at_close);
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace->snapshot)
        return;
    /* After a failure the folder lacks its clean mark, so its next user copies the build again. */
    struct error ignored;
    if (!workspace->is_lane_copy && workspace_leave(workspace, &ignored)) {
        /* An empty list of known changes makes leave() copy all that differs from the build. */
        workspace->present = ARRAY_PUSH(workspace->workloads, workspace->workload_count);
        if (leave(workspace, true, &ignored))
            mark_clean(workspace->dir, &ignored);
    }
    tree_remove(workspace->aside, &ignored);
    for (size_t i = 0; i < workspace->workload_count; i++)
        strlist_release(&workspace->workloads[i].paths);
    snapshot_free(workspace->snapshot);
    lane_plan_release(&workspace->plan);
    strlist_release(&workspace->too_large);
    strlist_release(&workspace->copied_later);
    free(workspace->workloads);
    free(workspace->dir);
    free(workspace->kept);
    free(workspace->aside);
    *workspace = (struct workspace){0};
}
