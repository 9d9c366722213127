#include "harness/builder/relinker.h"

#include <stdlib.h>

#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "harness/host/claim.h"
#include "harness/system/pool.h"

static bool vary_object(const struct stack *stack, const char *path, struct error *err)
{
    const char *relative;
    struct layer *layer = stack_layer_named(stack, path, &relative);
    for (size_t i = 0; layer && i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            return layouts_add(&layer->layouts, &layer->build.links.items[i], err);
    return error_set(err, "cannot relink %s: the build did not link it there through the compiler",
                     path);
}

struct note *relinker_vary(const struct stack *stacks, const struct workload_record *record)
{
    for (size_t side = 0; side < record->side_count; side++) {
        const struct side_record *traced = &record->sides[side];
        size_t varied = 0;
        struct error why;
        for (size_t i = 0; i < traced->object_count; i++) {
            if (traced->objects[i].rebuilt &&
                !vary_object(&stacks[side], traced->objects[i].path, &why))
                return NOTE(CODE_RELINK_FAILED, "message", why.text);
            varied += traced->objects[i].rebuilt;
        }
        if (!varied)
            return NOTE(CODE_PROGRAMS_UNKNOWN);
    }
    return NULL;
}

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

static bool relink_layer(void *context, size_t layer, struct error *err)
{
    const struct relinker *relinker = context;
    return layouts_apply(&relinker->layers[layer]->layouts,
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
    return pool_run(&(struct pool){relinker.count, &cpus, NULL, relink_layer, relinked, &relinker},
                    err);
}

bool relinker_restore(const struct stack *stacks, size_t count, struct error *err)
{
    AUTO(relinker) relinker = relinker_for(stacks, count);
    for (size_t i = 0; i < relinker.count; i++)
        if (!layouts_restore(&relinker.layers[i]->layouts, err))
            return false;
    return true;
}
