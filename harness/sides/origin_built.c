/* Sides that fpab builds from source. A builder's state is its packages, and that of a target's
 * sides is a stack of builds for each. */
#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/sides/build_log.h"
#include "harness/sides/build_queue.h"
#include "harness/sides/mapped.h"
#include "harness/sides/origin.h"
#include "harness/sides/packages.h"
#include "harness/sides/relinker.h"
#include "harness/sides/stack_sides.h"

static bool check(struct builder *builder, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    struct packages *packages = builder->state = xcalloc(1, sizeof(*packages));
    if (!packages_init(packages, builder->suite, builder->cache, labels, err))
        return false;
    for (size_t side = 0; side < labels->count; side++)
        record_copy(&side_facts_type, &facts[side], &packages->variants[side]->facts);
    return true;
}

static void outline(const struct builder *builder, size_t index, struct strlist *rows)
{
    const struct packages *packages = builder->state;
    const struct target *target = packages->items[index].target;
    const struct toolchain *const *toolchains = packages->items[index].toolchains;
    if (!toolchains[0]) {
        strlist_add(rows, "compiler");
        strlist_take(rows, xasprintf("the root's %s", target->compiler ? target->compiler : "cc"));
    }
    for (size_t side = 0; side < builder->side_count; side++) {
        if (!toolchains[side]) {
            STRLIST_ADD(rows, "variant", packages->variants[side]->name);
            continue;
        }
        if (!side || toolchains[side] != toolchains[side - 1])
            STRLIST_ADD(rows, "compiler", toolchains[side]->version);
        AUTO(strlist) flags = {0};
        strlist_take(&flags, xasprintf("%s:", packages->variants[side]->name));
        variant_base_flags(&flags, target, toolchains[side]);
        strlist_add(&flags, "...");
        variant_flags(packages->variants[side], &flags, toolchains[side]);
        strlist_add(rows, "variant");
        strlist_take(rows, strlist_join(&flags, " "));
    }
}

static struct note *fetch(struct builder *builder, size_t target)
{
    return packages_fetch(builder->state, target, builder->observer);
}

static bool find_change(struct builder *builder, size_t target, const struct target_record *record,
                        const char **change, struct error *err)
{
    struct packages *packages = builder->state;
    bool same_source =
        text_equal(record->source.sha256, packages->items[target].source.record.sha256);
    for (size_t side = 0; side < builder->side_count && !*change; side++) {
        AUTO(stack) stack = {0};
        if (!packages_open_stack(packages, &stack, target, side, err))
            return false;
        if (side >= record->build_count ||
            !text_equal(stack.build->record.key, record->builds[side].key))
            *change = same_source ? "build script, flags, libraries or tools" : "source";
    }
    return true;
}

static void release(struct builder *builder)
{
    if (builder->state)
        packages_release(builder->state);
    free(builder->state);
}

static struct note *open_sides(struct sides *sides, size_t target)
{
    struct stack *stacks = sides->state = xcalloc(sides->count, sizeof(*stacks));
    struct note *failure = NULL;
    for (size_t side = 0; side < sides->count && !failure; side++)
        failure = build_queue_open(sides->builder, &stacks[side], target, side);
    for (size_t side = 0; side < sides->count && !failure; side++)
        failure = stack_sides_open_files(sides, side, stacks[side].variant->name);
    return failure;
}

static void redact_all(struct strlist *list, const struct cache *cache)
{
    for (size_t i = 0; i < list->count; i++)
        string_replace(&list->items[i], cache_redact(cache, list->items[i]));
}

static void record_layer(struct source_record *source, struct build_record **builds, size_t *count,
                         const struct sides *sides, size_t depth)
{
    const struct stack *stacks = sides->state;
    record_copy(&source_record_type, source, &stacks[0].layers[depth]->recipe.source->record);
    for (size_t side = 0; side < sides->count; side++) {
        const struct layer *layer = stacks[side].layers[depth];
        struct build_record *build = side < *count ? &(*builds)[side] : ARRAY_PUSH(*builds, *count);
        record_copy(&build_record_type, build, &layer->build.record);
        /* Variants with the same flags share a cached build. */
        string_replace(&build->variant, xstrdup(layer->recipe.variant->name));
        redact_all(&build->base_flags, sides->builder->cache);
        redact_all(&build->variant_flags, sides->builder->cache);
    }
}

static void record_builds(const struct sides *sides, struct target_record *record)
{
    const struct stack *stacks = sides->state;
    record_layer(&record->source, &record->builds, &record->build_count, sides, 0);
    systems_record(&record->root, stacks[0].layers[0]->recipe.systems);
    for (size_t depth = 1; depth < stacks[0].layer_count; depth++) {
        if (depth > record->use_count)
            (void)ARRAY_PUSH(record->uses, record->use_count);
        struct library_record *library = &record->uses[depth - 1];
        string_replace(&library->name, xstrdup(stacks[0].layers[depth]->recipe.target->name));
        record_layer(&library->source, &library->builds, &library->build_count, sides, depth);
        systems_record(&library->root, stacks[0].layers[depth]->recipe.systems);
    }
    for (size_t side = 0; side < sides->count; side++)
        free(build_log_keep(sides->builder, &stacks[side], side, false));
}

static void inspect(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object)
{
    mapped_describe(object, stack_sides_get(sides, side), path, traced);
    mapped_find_sharing(object, sides->state, sides->count, side, path);
}

static enum provenance provenance(const struct sides *sides, size_t side, const char *path,
                                  const struct image *image, uint64_t address, const char **input)
{
    return mapped_provenance(stack_sides_get(sides, side), path, image, address, input);
}

static void review(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record)
{
    mapped_review(record, sides->state, workload);
}

const struct origin origin_built = {
    .check = check,
    .outline = outline,
    .fetch = fetch,
    .find_change = find_change,
    .build = build_queue_run,
    .release = release,
    .open = open_sides,
    .record = record_builds,
    .close = stack_sides_close,
    .enter = relinker_enter,
    .add_lanes = relinker_add_lanes,
    .surround = stack_sides_surround,
    .scratch = stack_sides_scratch,
    .name_file = stack_sides_name_file,
    .find_copies = stack_sides_find_copies,
    .inspect = inspect,
    .provenance = provenance,
    .review = review,
    .vary_layout = relinker_vary,
    .draw_layouts = relinker_draw,
    .restore_layout = relinker_restore,
    .retire = relinker_retire,
    .locate = relinker_locate,
};
