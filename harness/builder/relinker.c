#include "harness/builder/relinker.h"

#include <stdlib.h>

#include "analysis/base/rng.h"
#include "harness/host/claim.h"
#include "harness/system/pool.h"

struct relinker relinker_for(const struct side *sides, size_t count)
{
    struct relinker relinker = {0};
    for (size_t depth = 0; depth < sides[0].layer_count; depth++)
        for (size_t side = 0; side < count; side++) {
            size_t first = 0;
            while (sides[first].layers[depth] != sides[side].layers[depth])
                first++;
            if (first == side)
                *ARRAY_PUSH(relinker.layers, relinker.count) = sides[side].layers[depth];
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
    struct relinker *relinker = context;
    if (failure) {
        relinker->failed = true;
        relinker->failure = *failure;
    }
}

bool relinker_draw(struct relinker *relinker, uint64_t seed, const cpu_set_t *own,
                   struct error *err)
{
    AUTO(claim) spare = {0};
    claim_shared(&spare);
    cpu_set_t cpus;
    CPU_OR(&cpus, &spare.cpus, own);
    relinker->seed = seed;
    return pool_run(&(struct pool){relinker->count, &cpus, relink_layer, relinked, relinker}, err);
}

bool relinker_restore(const struct relinker *relinker, struct error *err)
{
    for (size_t i = 0; i < relinker->count; i++)
        if (!layouts_restore(&relinker->layers[i]->layouts, err))
            return false;
    return true;
}

void relinker_release(struct relinker *relinker)
{
    free(relinker->layers);
}
