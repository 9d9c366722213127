#include "harness/sides/relinker.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "harness/host/claim.h"
#include "harness/process/pool.h"
#include "harness/sandbox/home.h"
#include "harness/sides/stack.h"

struct relinker {
    struct layer **layers; /* each once, although sides may share a library */
    size_t count;
    const uint64_t *seeds;
    bool failed;
    struct error failure;
};

static void relinker_release(struct relinker *relinker)
{
    free(relinker->layers);
}

static struct relinker relinker_for(const struct sides *sides)
{
    const struct stack *stacks = sides->state;
    struct relinker relinker = {0};
    for (size_t depth = 0; depth < stacks[0].layer_count; depth++)
        for (size_t side = 0; side < sides->count; side++) {
            size_t first = 0;
            while (stacks[first].layers[depth] != stacks[side].layers[depth])
                first++;
            if (first == side)
                *ARRAY_PUSH(relinker.layers, relinker.count) = stacks[side].layers[depth];
        }
    return relinker;
}

static bool enter_layer(struct layer *layer, size_t workload, struct seat seat, struct error *err)
{
    struct lane_files *files = &layer->lanes[seat.lane];
    if (workspace_holds(&files->workspace, workload) && files->draw == seat.draw)
        return true;
    files->draw = seat.draw;
    AUTO_FREE char *tree =
        path_join(files->workspace.dir, path_below(layer->build.tree, layer->build.dir));
    return workspace_enter(&files->workspace, workload, err) &&
           layouts_place(&layer->layouts, workload, seat.draw, tree, err);
}

static bool give_home(const struct layer *layer, struct seat seat, struct error *err)
{
    AUTO(home) home = home_in(layer->lanes[seat.lane].workspace.dir);
    return home_create(&home, err);
}

bool relinker_enter(struct sides *sides, size_t workload, struct seat seat, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(sides);
    for (size_t i = 0; i < relinker.count; i++)
        if (!enter_layer(relinker.layers[i], workload, seat, err) ||
            (i < sides->count && !give_home(relinker.layers[i], seat, err)))
            return false;
    return true;
}

/* A link reads files of the build, which a workload may have changed. */
static bool leave_all(const struct relinker *relinker, bool drawn, struct error *err)
{
    for (size_t i = 0; i < relinker->count; i++) {
        struct layer *layer = relinker->layers[i];
        layer->layouts.drawn = drawn;
        for (size_t lane = 0; lane < layer->lane_count; lane++)
            if (!workspace_leave(&layer->lanes[lane].workspace, err))
                return false;
    }
    return true;
}

static void note_end(void *context, size_t job, const struct error *failure)
{
    (void)job;
    struct relinker *relinker = context;
    relinker->failed |= failure != NULL;
    if (failure)
        relinker->failure = *failure;
}

static bool make_twin(void *context, size_t job, struct error *err)
{
    const struct relinker *relinker = context;
    return workspace_make_twin(&relinker->layers[job % relinker->count]->lanes[0].workspace,
                               1 + job / relinker->count, err);
}

bool relinker_add_lanes(struct sides *sides, struct strlist *folders, size_t count,
                        const cpu_set_t *cpus, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(sides);
    struct pool pool = {
        relinker.count * (count - 1), cpus, NULL, make_twin, note_end, &relinker, NULL};
    if (!leave_all(&relinker, false, err) || !pool_run(&pool, err))
        return false;
    if (relinker.failed) {
        for (size_t i = 0; i < relinker.count; i++)
            workspace_drop_twins(&relinker.layers[i]->lanes[0].workspace);
        return error_set(err, "%s", relinker.failure.text);
    }
    for (size_t lane = 1; lane < count; lane++)
        for (size_t i = 0; i < relinker.count; i++) {
            struct layer *layer = relinker.layers[i];
            struct workspace twin = workspace_open_twin(&layer->lanes[0].workspace, lane);
            ARRAY_PUSH(layer->lanes, layer->lane_count)->workspace = twin;
            STRLIST_ADD(&folders[lane], twin.dir, layer->build.dir);
        }
    return true;
}

static bool vary_object(const struct stack *stack, const struct object_record *object,
                        size_t workload, struct notes *warnings, struct error *err)
{
    const char *relative;
    struct layer *layer = stack_layer_named(stack, object->path, &relative);
    if (layer)
        layer->layouts.view = &layer->recipe.systems->building;
    for (size_t i = 0; layer && i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            return layouts_add(&layer->layouts, &layer->build.links.items[i], workload,
                               object->census.code_sha256, layer->lanes[0].workspace.aside,
                               warnings, err);
    return error_set(err, "cannot relink %s: the build did not link it there through the compiler",
                     object->path);
}

struct note *relinker_vary(struct sides *sides, struct workload_record *record, size_t workload)
{
    const struct stack *stacks = sides->state;
    struct error why;
    if (!relinker_restore(sides, &why))
        return NOTE(CODE_RELINK_FAILED, "message", why.text);
    for (size_t side = 0; side < record->side_count; side++) {
        const struct side_record *traced = &record->sides[side];
        size_t varied = 0;
        for (size_t i = 0; i < traced->object_count; i++) {
            if (traced->objects[i].rebuilt &&
                !vary_object(&stacks[side], &traced->objects[i], workload, &record->warnings, &why))
                return NOTE(CODE_RELINK_FAILED, "message", why.text);
            varied += traced->objects[i].rebuilt;
        }
        if (!varied)
            return NOTE(CODE_PROGRAMS_UNKNOWN);
    }
    return NULL;
}

void relinker_retire(struct sides *sides, size_t workload)
{
    AUTO(relinker) relinker = relinker_for(sides);
    for (size_t i = 0; i < relinker.count; i++)
        layouts_retire(&relinker.layers[i]->layouts, workload);
}

static bool relink_layer(void *context, size_t job, struct error *err)
{
    const struct relinker *relinker = context;
    size_t layer = job % relinker->count, draw = job / relinker->count;
    return layouts_draw(&relinker->layers[layer]->layouts, draw,
                        rng_derive(relinker->seeds[draw], "side", layer), err);
}

bool relinker_draw(struct sides *sides, const uint64_t *seeds, size_t count, const cpu_set_t *own,
                   struct note **failure, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(sides);
    AUTO(claim) spare = {0};
    claim_shared(&spare);
    cpu_set_t cpus;
    CPU_OR(&cpus, &spare.cpus, own);
    relinker.seeds = seeds;
    struct pool pool = {
        relinker.count * count, &cpus, NULL, relink_layer, note_end, &relinker, NULL};
    if (!leave_all(&relinker, true, err) || !pool_run(&pool, err))
        return false;
    if (relinker.failed)
        *failure = NOTE(CODE_RELINK_FAILED, "message", relinker.failure.text);
    return true;
}

bool relinker_restore(struct sides *sides, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(sides);
    return leave_all(&relinker, false, err);
}

double relinker_locate(const struct sides *sides, size_t side, size_t draw,
                       const struct hot_function *function)
{
    const char *relative;
    const struct layer *layer =
        stack_layer_named((const struct stack *)sides->state + side, function->path, &relative);
    return layer ? layouts_locate(&layer->layouts, draw, relative, function->address) : NAN;
}
