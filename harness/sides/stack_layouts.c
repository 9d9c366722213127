#include "harness/sides/stack_layouts.h"

#include <math.h>

#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "harness/host/build_share.h"
#include "harness/sides/stack.h"

static bool vary_object(const struct stack *stack, const struct object_record *object,
                        size_t workload, struct notes *warnings, struct error *err)
{
    const char *relative;
    struct layer *layer = stack_layer_named(stack, object->path, &relative);
    if (layer)
        layer->layouts.view = &layer->spec.systems->building;
    for (size_t i = 0; layer && i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            return layouts_add(&layer->layouts, &layer->build.links.items[i], workload,
                               object->census.code_sha256, layer->lanes[0].workspace.aside,
                               warnings, err);
    return error_set(err, "cannot relink %s: the build did not link it there through the compiler",
                     object->path);
}

static bool restore_layout(struct sides *sides, struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    return all_layers_leave(&all, false, err);
}

static bool relink_failed(const char *message, struct error *err)
{
    return note_fail(err, NOTE(CODE_RELINK_FAILED, "message", message));
}

static bool vary_layout(struct sides *sides, struct workload_record *record, size_t workload,
                        struct error *err)
{
    if (!restore_layout(sides, err))
        return relink_failed(err->text, err);
    for (size_t side = 0; side < record->side_count; side++) {
        const struct side_record *traced = &record->sides[side];
        size_t varied = 0;
        for (size_t i = 0; i < traced->object_count; i++) {
            if (traced->objects[i].rebuilt &&
                !vary_object(stack_of(sides, side), &traced->objects[i], workload,
                             &record->warnings, err))
                return relink_failed(err->text, err);
            varied += traced->objects[i].rebuilt;
        }
        if (!varied)
            return note_fail(err, NOTE(CODE_PROGRAMS_UNKNOWN));
    }
    return true;
}

static void retire_workload(struct sides *sides, size_t workload)
{
    AUTO(all_layers) all = all_layers_of(sides);
    for (size_t i = 0; i < all.count; i++)
        layouts_retire(&all.items[i]->layouts, workload);
}

static bool relink_layer(void *context, size_t job, struct error *err)
{
    const struct all_layers *all = context;
    size_t layer = job % all->count, draw = job / all->count;
    return layouts_draw(&all->items[layer]->layouts, draw,
                        rng_derive(all->seeds[draw], "side", layer), err);
}

static bool draw_layouts(struct sides *sides, const uint64_t *seeds, size_t count,
                         const cpu_set_t *own, struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    cpu_set_t cpus = *own;
    all.seeds = seeds;
    struct workers workers = {all.count * count,   NULL, NULL, relink_layer,
                              all_layers_note_end, &all, NULL};
    return all_layers_leave(&all, true, err) && build_share_run(&workers, &cpus, NULL, err) &&
           (!all.failed || relink_failed(all.failure.text, err));
}

static bool locate_function(const struct sides *sides, size_t side, size_t draw,
                            const struct hot_function *function, uint64_t *address)
{
    const char *relative;
    const struct layer *layer = stack_layer_named(stack_of(sides, side), function->path, &relative);
    double place = layer ? layouts_locate(&layer->layouts, draw, relative, function->address) : NAN;
    *address = isnan(place) ? 0 : (uint64_t)place;
    return !isnan(place);
}

static bool needs_linker(const struct sides *sides)
{
    (void)sides;
    return true;
}

const struct layout_ops stacks_layouts = {vary_layout,     draw_layouts,    restore_layout,
                                          retire_workload, locate_function, needs_linker};
