#include "harness/builder/packages.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/builder/needs.h"

static bool check_package(struct stacks *stacks, struct package *package, struct error *err)
{
    const struct target *target = package->target;
    if (!source_check(target, err))
        return false;
    for (size_t side = 0; side < stacks->side_count; side++) {
        const struct variant *variant = stacks->variants[side];
        if (!toolchains_get(&stacks->toolchains, &package->toolchains[side], target,
                            variant->compiler, variant->cxx, err) ||
            !variant_check(target->workload_count ? variant : variant_of_libraries(variant), target,
                           package->toolchains[side], err))
            return false;
    }
    return true;
}

bool stacks_init(struct stacks *stacks, const struct suite *suite, const struct cache *cache,
                 const struct plan *plan, struct error *err)
{
    size_t total = suite->count + suite->library_count;
    *stacks = (struct stacks){.suite = suite,
                              .cache = cache,
                              .side_count = plan->variants.count,
                              .packages = xcalloc(total, sizeof(struct package))};
    for (size_t side = 0; side < stacks->side_count; side++)
        if (!variant_parse(&stacks->variants[side], plan->variants.items[side], suite, err))
            return false;
    for (size_t t = 0; t < total; t++) {
        struct package *package = &stacks->packages[t];
        package->target = &suite->targets[t];
        if (!check_package(stacks, package, err))
            return false;
    }
    return needs_check(suite, err);
}

static void layer_free(struct layer *layer)
{
    layouts_release(&layer->layouts);
    build_release(&layer->build);
    free((void *)layer->recipe.uses);
    free(layer);
}

void stacks_release(struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->library_count; i++)
        layer_free(stacks->libraries[i]);
    for (size_t t = 0; stacks->suite && t < stacks->suite->count + stacks->suite->library_count;
         t++) {
        fetched_release(&stacks->packages[t].source);
        free(stacks->packages[t].failure);
    }
    for (size_t side = 0; side < stacks->side_count; side++)
        variant_free(stacks->variants[side]);
    toolchains_release(&stacks->toolchains);
    free(stacks->libraries);
    free(stacks->packages);
}

struct lineage stacks_lineage(const struct stacks *stacks, size_t target)
{
    struct lineage lineage = {0};
    *ARRAY_PUSH(lineage.items, lineage.count) = target;
    for (size_t next = 0; next < lineage.count; next++) {
        const struct strlist *uses = &stacks->suite->targets[lineage.items[next]].uses;
        for (size_t i = 0; i < uses->count; i++) {
            size_t used = suite_find(stacks->suite, uses->items[i]), place = 0;
            while (place < lineage.count && lineage.items[place] != used)
                place++;
            if (place == lineage.count)
                *ARRAY_PUSH(lineage.items, lineage.count) = used;
        }
    }
    return lineage;
}

void lineage_release(struct lineage *lineage)
{
    free(lineage->items);
}

/* Which build of a target is meant. */
struct choice_of_build {
    const struct variant *variant;
    size_t side; /* whose compiler it takes */
    unsigned copy;
};

static bool open_library(struct stacks *stacks, struct layer **layer, size_t target,
                         struct choice_of_build choice, struct error *err);

/* Fills @side with a new layer for @target, over the shared ones that it uses. */
static bool open_stack(struct stacks *stacks, struct side *side, size_t target,
                       struct choice_of_build choice, struct error *err)
{
    const struct variant *variant = choice.variant;
    AUTO(lineage) lineage = stacks_lineage(stacks, target);
    const struct package *package = &stacks->packages[target];
    const struct build **uses = xcalloc(lineage.count, sizeof(*uses));
    struct layer *own = xcalloc(1, sizeof(*own));
    *own =
        (struct layer){.recipe = {package->target, package->toolchains[choice.side],
                                  &package->source, variant, choice.copy, uses, lineage.count - 1},
                       .build = BUILD_INIT,
                       .layouts = {.build = &own->build}};
    *side =
        (struct side){NULL, variant, &own->build, xcalloc(lineage.count, sizeof(*side->layers)), 1};
    side->layers[0] = own;
    choice.variant = variant_of_libraries(variant);
    for (size_t i = 1; i < lineage.count; i++) {
        if (!open_library(stacks, &side->layers[i], lineage.items[i], choice, err))
            return false;
        uses[i - 1] = &side->layers[side->layer_count++]->build;
    }
    return build_open(&own->build, &own->built, &own->recipe, stacks->cache, err);
}

static bool open_library(struct stacks *stacks, struct layer **layer, size_t target,
                         struct choice_of_build choice, struct error *err)
{
    for (size_t i = 0; i < stacks->library_count; i++) {
        *layer = stacks->libraries[i];
        const struct recipe *recipe = &(*layer)->recipe;
        if (recipe->target == stacks->packages[target].target &&
            text_equal(recipe->variant->name, choice.variant->name) && recipe->copy == choice.copy)
            return true;
    }
    struct side stack = {0};
    if (!open_stack(stacks, &stack, target, choice, err)) {
        side_release(&stack);
        return false;
    }
    *layer = *ARRAY_PUSH(stacks->libraries, stacks->library_count) = stack.layers[0];
    free(stack.layers);
    return true;
}

bool stacks_open_side(struct stacks *stacks, struct side *side, size_t target, size_t index,
                      struct error *err)
{
    unsigned copy = 0;
    for (size_t earlier = 0; earlier < index; earlier++)
        copy += text_equal(stacks->variants[earlier]->name, stacks->variants[index]->name);
    return open_stack(stacks, side, target,
                      (struct choice_of_build){stacks->variants[index], index, copy}, err);
}

void side_release(struct side *side)
{
    for (size_t i = 1; i < side->layer_count; i++) {
        layouts_release(&side->layers[i]->layouts);
        side->layers[i]->layouts.build = &side->layers[i]->build;
    }
    if (side->layer_count)
        layer_free(side->layers[0]);
    free(side->layers);
    *side = (struct side){0};
}
