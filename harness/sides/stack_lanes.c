#include "harness/sides/stack_lanes.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/builder/prefix.h"
#include "harness/files/disk.h"
#include "harness/files/file_states.h"
#include "harness/process/workers.h"
#include "harness/sandbox/mounts.h"
#include "harness/sides/stack.h"

/* For all builds of a lane together. Each run in a view pays a little for each mount, and the
 * lane's runner gets two paths for each as its arguments. */
enum { MAX_BORROWED = 128 };
/* For all lanes together. Writing more would take longer than the last lanes could save. */
static const double max_disk_share = 0.1, max_disk_bytes = 8e9;

/* Inputs change sides, so each side needs what any side has used. */
static void note_file(const struct sides *sides, size_t side, const char *path)
{
    const struct stack *stack = stack_of(sides, side);
    for (size_t depth = 0; depth < stack->layer_count; depth++) {
        const char *relative = path_below(path, stack->layers[depth]->build.dir);
        for (size_t each = 0; relative && each < sides->count; each++)
            strlist_add(&stack_of(sides, each)->layers[depth]->used, relative);
    }
}

void stacks_note_use(struct sides *sides, size_t side, const struct outcome *traced)
{
    const struct strlist *const lists[] = {&traced->mapped, &traced->read, &traced->client_mapped,
                                           &traced->client_read};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            note_file(sides, list < 2 ? side : 0, lists[list]->items[i]);
    for (size_t i = 0; i < traced->written.count; i++) {
        AUTO_FREE char *real = path_real_place(traced->written.items[i]);
        if (real)
            note_file(sides, side, real);
    }
}

/* A layout goes to every name of a linked file, whichever of them the workload runs. */
static void add_other_names(struct strlist *used, const struct build *build)
{
    const char *tree = path_below(build->tree, build->dir);
    for (size_t i = 0; i < build->links.count; i++) {
        const struct strlist *paths = &build->links.items[i].paths;
        AUTO(strlist) names = {0};
        bool is_used = false;
        for (size_t j = 0; j < paths->count; j++) {
            strlist_take(&names, path_join(tree, paths->items[j]));
            is_used |= strlist_has(used, names.items[j]);
        }
        if (is_used)
            strlist_extend(used, &names);
    }
}

/* A lane without mounts cannot borrow. Its workloads see only what is installed, so all else that
 * it seems to borrow is simply left out. */
static uint64_t plan_layer(struct layer *layer, size_t layer_count, bool is_mounted)
{
    const struct build *build = &layer->build;
    AUTO(lane_needs) needs = {.most_borrowed = is_mounted ? MAX_BORROWED / layer_count : SIZE_MAX};
    strlist_extend(&needs.used, &layer->used);
    add_other_names(&needs.used, build);
    STRLIST_ADD(&needs.used, path_below(build->tree, build->dir), "tmp", "home");
    AUTO(strlist) installed = {0};
    if (layer->spec.target->installed)
        prefix_add_layers(&installed, build, layer->spec.systems);
    for (size_t i = 0; i < installed.count; i++)
        strlist_add(&needs.whole, path_below(installed.items[i], build->dir));
    if (!is_mounted)
        strlist_extend(&needs.used, &needs.whole);
    return workspace_plan_lanes(&layer->lanes[0].workspace, &needs);
}

/* An emulated sandbox shows its workloads the installed files at their usual paths, wherever those
 * files lie. Other workloads know the paths of the builds. */
static bool needs_mounts(const struct sides *sides, const struct all_layers *all)
{
    bool needs = !sides->target->without_namespaces || !sides->target->workdir;
    for (size_t i = 0; i < all->count; i++)
        needs |= !all->items[i]->spec.target->installed;
    return needs;
}

/* Lowers the count of the @folders until their copies fit, and tells what room that leaves. */
static bool fit_on_disk(const struct sides *sides, const struct all_layers *all,
                        struct lane_folders *folders, double *spare_bytes, struct error *err)
{
    double bytes = 0;
    for (size_t i = 0; i < all->count; i++)
        bytes += (double)plan_layer(all->items[i], all->count, !folders->are_unmounted);
    double room = fmin(max_disk_share * disk_room(all->items[0]->build.dir), max_disk_bytes);
    *spare_bytes = fmax(0, room - bytes * (double)(folders->count - 1));
    if (*spare_bytes > 0)
        return true;
    AUTO_FREE char *each = disk_format(bytes);
    AUTO_FREE char *allowed = disk_format(room);
    error_format(err,
                 "each further lane needs a copy of %s, and fpab takes only %s of the disk for "
                 "them (a tenth of what is free, and at most 8 GB)",
                 each, allowed);
    folders->count = 1 + (size_t)(room / bytes);
    if (folders->count > 1)
        observer_note(sides->supply->observer, "%s: at most %zu lanes, as %s", sides->target->name,
                      folders->count, err->text);
    return folders->count > 1;
}

static bool try_mounts(void *context, size_t job, struct error *err)
{
    (void)context, (void)job;
    return mounts_unshare(err);
}

static bool copy_workspace(void *context, size_t job, struct error *err)
{
    const struct all_layers *all = context;
    return workspace_make_lane_copy(&all->items[job % all->count]->lanes[0].workspace,
                                    1 + job / all->count, err);
}

static bool run_jobs(struct all_layers *all, size_t count, const cpu_set_t *cpus,
                     bool (*work)(void *, size_t, struct error *), struct error *err)
{
    struct workers workers = {count, cpus, NULL, work, all_layers_note_end, all, NULL};
    return workers_run(&workers, err) && (!all->failed || error_set(err, "%s", all->failure.text));
}

static void open_copy(struct layer *layer, size_t lane, double spare_bytes, struct strlist *folders)
{
    struct workspace copy = workspace_open_lane_copy(&layer->lanes[0].workspace, lane);
    copy.spare_bytes = (uint64_t)spare_bytes;
    ARRAY_PUSH(layer->lanes, layer->lane_count)->workspace = copy;
    STRLIST_ADD(folders, copy.dir, layer->build.dir);
    const struct strlist *borrowed = &layer->lanes[0].workspace.plan.borrowed;
    for (size_t i = 0; i < borrowed->count; i++) {
        strlist_take(folders, path_join(copy.kept, borrowed->items[i]));
        strlist_take(folders, path_join(layer->build.dir, borrowed->items[i]));
    }
}

bool stacks_add_lanes(struct sides *sides, struct lane_folders *folders, const cpu_set_t *cpus,
                      struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    double spare_bytes;
    folders->are_unmounted = !needs_mounts(sides, &all);
    if (!folders->are_unmounted && !run_jobs(&all, 1, cpus, try_mounts, err))
        return all.failed && note_fail(err, NOTE(CODE_LANES_NO_NAMESPACE));
    if (!all_layers_leave(&all, false, err) ||
        !fit_on_disk(sides, &all, folders, &spare_bytes, err))
        return false;
    size_t copies = all.count * (folders->count - 1);
    if (!run_jobs(&all, copies, cpus, copy_workspace, err)) {
        for (size_t i = 0; i < all.count; i++)
            workspace_drop_lane_copies(&all.items[i]->lanes[0].workspace);
        return false;
    }
    for (size_t lane = 1; lane < folders->count; lane++)
        for (size_t i = 0; i < all.count; i++)
            open_copy(all.items[i], lane, spare_bytes / (double)copies, &folders->by_lane[lane]);
    return true;
}
