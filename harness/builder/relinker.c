#include "harness/builder/relinker.h"

#include <stdlib.h>

#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "harness/host/claim.h"
#include "harness/system/pool.h"

struct relinker {
    struct layer **layers; /* each once, although sides may share a library */
    size_t count;
    uint64_t seed;
    struct note **failure;
};

static void relinker_release(struct relinker *relinker)
{
    free(relinker->layers);
}

static struct relinker relinker_for(const struct stack *stacks, size_t count)
{
    struct relinker relinker = {0};
    for (size_t depth = 0; depth < stacks[0].layer_count; depth++)
        for (size_t side = 0; side < count; side++) {
            size_t first = 0;
            while (stacks[first].layers[depth] != stacks[side].layers[depth])
                first++;
            if (first == side)
                *ARRAY_PUSH(relinker.layers, relinker.count) = stacks[side].layers[depth];
        }
    return relinker;
}

bool relinker_enter(const struct stack *stacks, size_t count, size_t workload, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(stacks, count);
    for (size_t i = 0; i < relinker.count; i++) {
        struct layer *layer = relinker.layers[i];
        if (!workspace_holds(&layer->workspace, workload) &&
            (!workspace_enter(&layer->workspace, workload, err) ||
             !layouts_place(&layer->layouts, workload, layer->build.tree, err)))
            return false;
    }
    return true;
}

/* A link reads files of the build, which a workload may have changed. */
static bool leave_all(const struct relinker *relinker, bool drawn, struct error *err)
{
    for (size_t i = 0; i < relinker->count; i++) {
        relinker->layers[i]->layouts.drawn = drawn;
        if (!workspace_leave(&relinker->layers[i]->workspace, err))
            return false;
    }
    return true;
}

static bool vary_object(const struct stack *stack, const struct object_record *object,
                        size_t workload, struct notes *warnings, struct error *err)
{
    const char *relative;
    struct layer *layer = stack_layer_named(stack, object->path, &relative);
    for (size_t i = 0; layer && i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            return layouts_add(&layer->layouts, &layer->build.links.items[i], workload,
                               object->census.code_sha256, layer->workspace.aside, warnings, err);
    return error_set(err, "cannot relink %s: the build did not link it there through the compiler",
                     object->path);
}

struct note *relinker_vary(const struct stack *stacks, struct workload_record *record,
                           size_t workload)
{
    struct error why;
    if (!relinker_restore(stacks, record->side_count, &why))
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

static bool relink_layer(void *context, size_t layer, struct error *err)
{
    const struct relinker *relinker = context;
    return layouts_draw(&relinker->layers[layer]->layouts,
                        rng_derive(relinker->seed, "side", layer), err);
}

static void relinked(void *context, size_t layer, const struct error *failure)
{
    (void)layer;
    const struct relinker *relinker = context;
    if (failure)
        note_replace(relinker->failure, NOTE(CODE_RELINK_FAILED, "message", failure->text));
}

bool relinker_draw(const struct stack *stacks, size_t count, uint64_t seed, const cpu_set_t *own,
                   struct note **failure, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(stacks, count);
    AUTO(claim) spare = {0};
    claim_shared(&spare);
    cpu_set_t cpus;
    CPU_OR(&cpus, &spare.cpus, own);
    relinker.seed = seed;
    relinker.failure = failure;
    return leave_all(&relinker, true, err) &&
           pool_run(&(struct pool){relinker.count, &cpus, NULL, relink_layer, relinked, &relinker},
                    err);
}

bool relinker_restore(const struct stack *stacks, size_t count, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(stacks, count);
    return leave_all(&relinker, false, err);
}
