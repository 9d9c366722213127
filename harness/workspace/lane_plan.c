#include "harness/workspace/lane_plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"

/* Making, examining and removing a file takes about as long as copying that many bytes. */
enum { BYTES_LIKE_A_FILE = 32 << 10, MIN_BORROWED_COST = 1 << 20 };

/* A file or a folder in which nothing is used. */
struct unused {
    char *path;
    uint64_t disk_bytes, cost;
};

struct planning {
    const struct lane_needs *needs;
    struct index used; /* with the folders above them */
    struct unused *unused;
    size_t unused_count;
    struct lane_plan plan;
};

static void add_up(const struct snapshot_node *node, struct unused *sum)
{
    sum->disk_bytes += node->disk_bytes;
    sum->cost += node->disk_bytes + BYTES_LIKE_A_FILE;
    for (size_t i = 0; i < node->count; i++)
        add_up(&node->children[i], sum);
}

static void add_copy(struct planning *planning, const struct unused *file)
{
    strlist_add(&planning->plan.copied, file->path);
    planning->plan.disk_bytes += file->disk_bytes;
}

static void plan_entries(struct planning *planning, const struct snapshot_node *folder,
                         const char *above)
{
    planning->plan.disk_bytes += folder->disk_bytes;
    for (const struct snapshot_node *node = folder->children;
         node < folder->children + folder->count; node++) {
        AUTO_FREE char *path = above ? path_join(above, node->name) : xstrdup(node->name);
        bool is_used = node->was_written || index_get(&planning->used, path) != NOT_INDEXED;
        if (is_used && S_ISDIR(node->mode) && !node->was_changed &&
            !strlist_has(&planning->needs->whole, path)) {
            strlist_add(&planning->plan.folders, path);
            plan_entries(planning, node, path);
            continue;
        }
        struct unused file = {.path = path};
        add_up(node, &file);
        if (is_used || file.cost < MIN_BORROWED_COST) {
            add_copy(planning, &file);
        } else {
            file.path = xstrdup(path);
            *ARRAY_PUSH(planning->unused, planning->unused_count) = file;
        }
    }
}

static int by_falling_cost(const void *first, const void *second)
{
    const struct unused *a = first, *b = second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : strcmp(a->path, b->path);
}

struct lane_plan lane_plan_make(const struct snapshot *snapshot, const struct lane_needs *needs)
{
    struct planning planning = {.needs = needs};
    for (size_t i = 0; i < needs->used.count; i++) {
        AUTO_FREE char *path = xstrdup(needs->used.items[i]);
        for (char *end = strchr(path, 0); end; end = strrchr(path, '/')) {
            *end = 0;
            index_set(&planning.used, path, 0);
        }
    }
    plan_entries(&planning, snapshot_top(snapshot), NULL);
    array_sort(planning.unused, planning.unused_count, sizeof(*planning.unused), by_falling_cost);
    for (size_t i = 0; i < planning.unused_count; i++) {
        if (i < needs->most_borrowed)
            strlist_add(&planning.plan.borrowed, planning.unused[i].path);
        else
            add_copy(&planning, &planning.unused[i]);
        free(planning.unused[i].path);
    }
    free(planning.unused);
    index_release(&planning.used);
    return planning.plan;
}

void lane_plan_release(struct lane_plan *plan)
{
    strlist_release(&plan->folders);
    strlist_release(&plan->copied);
    strlist_release(&plan->borrowed);
}

void lane_needs_release(struct lane_needs *needs)
{
    strlist_release(&needs->used);
    strlist_release(&needs->whole);
}
