#include "harness/sides/stack_layouts.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/host/build_share.h"
#include "harness/process/clock.h"
#include "harness/sides/stack.h"

/* The rebuilt files that one workload ran, on all sides. */
struct wanted {
    struct varied_file **files;
    struct wanted_object {
        struct object_record *record;
        const char *copy; /* its path below the tree, if the build did not put it there */
    } * objects;          /* one for each of the @files */
    size_t count;
};

static void wanted_release(struct wanted *wanted)
{
    free(wanted->files);
    free(wanted->objects);
}

static const struct link *link_at(const struct links *links, const char *relative)
{
    for (size_t i = 0; i < links->count; i++)
        if (strlist_has(&links->items[i].paths, relative))
            return &links->items[i];
    return NULL;
}

/* Returns the link of which the file at @path is a copy, stripped or not. A copy that the runs
 * themselves make does not count, because they might make it from anything. */
static const struct link *link_copied_to(const struct links *links, const char *path,
                                         struct timespec runs_began)
{
    AUTO(image) copy = IMAGE_INIT;
    struct error unreadable;
    struct stat info;
    if (stat(path, &info) != 0 || clock_is_later(info.st_ctim, runs_began) ||
        !image_open(&copy, path, &unreadable))
        return NULL;
    AUTO_FREE char *build_id = image_build_id(&copy);
    for (size_t i = 0; links->items && i < links->count; i++) {
        AUTO(image) original = IMAGE_INIT;
        AUTO_FREE char *kept = link_original(&links->items[i], 0);
        if (text_equal(links->items[i].build_id, build_id) &&
            image_open(&original, kept, &unreadable) && image_loads_alike(&original, &copy))
            return &links->items[i];
    }
    return NULL;
}

static bool want_object(struct wanted *wanted, const struct stack *stack,
                        struct object_record *object, struct timespec runs_began, struct error *err)
{
    const char *relative, *copy = NULL;
    struct layer *layer = stack_layer_named(stack, object->path, &relative);
    const struct link *link = layer ? link_at(&layer->build.links, relative) : NULL;
    if (layer && !link) {
        AUTO_FREE char *path = path_join(layer->build.tree, copy = relative);
        link = link_copied_to(&layer->build.links, path, runs_began);
    }
    if (!link)
        return error_set(err,
                         "cannot relink %s: the build did not link it there through the compiler, "
                         "and `setup` did not copy it there within $BUILD",
                         object->path);
    size_t count = wanted->count;
    *ARRAY_PUSH(wanted->objects, count) = (struct wanted_object){object, copy};
    *ARRAY_PUSH(wanted->files, wanted->count) = layouts_file(
        &layer->layouts, link, &layer->spec.systems->building, layer->lanes[0].workspace.aside);
    return true;
}

static bool relink_failed(const char *message, struct error *err)
{
    return note_fail(err, NOTE(CODE_RELINK_FAILED, "message", message));
}

static bool want_all(struct wanted *wanted, const struct sides *sides,
                     const struct layout_request *request, struct error *err)
{
    for (size_t side = 0; side < request->record->side_count; side++) {
        const struct side_record *traced = &request->record->sides[side];
        size_t before = wanted->count;
        for (size_t i = 0; i < traced->object_count; i++)
            if (traced->objects[i].rebuilt &&
                !want_object(wanted, stack_of(sides, side), &traced->objects[i],
                             request->runs_began, err))
                return relink_failed(err->text, err);
        if (wanted->count == before)
            return note_fail(err, NOTE(CODE_PROGRAMS_UNKNOWN));
    }
    return true;
}

static void record_method(struct object_record *object, const struct learning *learning)
{
    if (!object->layouts)
        object->layouts = xcalloc(1, sizeof(*object->layouts));
    struct layout_method *method = object->layouts;
    method->learned = !learning->why_not;
    note_replace(&method->why_not, note_copy(learning->why_not));
    method->file_bytes = learning->model.facts.base_size;
    method->link_s = method->learned ? learning->link_s : NAN;
    method->write_s = method->learned ? learning->layout_s : NAN;
}

static bool restore_layout(struct sides *sides, struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    return all_layers_leave(&all, false, err);
}

static bool vary_layout(struct sides *sides, const struct layout_request *request,
                        struct error *err)
{
    AUTO(wanted) wanted = {0};
    if (!want_all(&wanted, sides, request, err))
        return false;
    bool ok = restore_layout(sides, err) &&
              varied_files_prepare(wanted.files, wanted.count, request->seed, request->cpus, err);
    for (size_t i = 0; ok && i < wanted.count; i++)
        ok = varied_file_check(wanted.files[i], wanted.objects[i].record->census.code_sha256, err);
    if (!ok)
        return relink_failed(err->text, err);
    for (size_t i = 0; i < wanted.count; i++) {
        varied_file_use(wanted.files[i], request->workload, wanted.objects[i].copy,
                        &request->record->warnings);
        record_method(wanted.objects[i].record, &wanted.files[i]->learning);
    }
    return true;
}

static void retire_workload(struct sides *sides, size_t workload)
{
    AUTO(all_layers) all = all_layers_of(sides);
    for (size_t i = 0; i < all.count; i++)
        layouts_retire(&all.items[i]->layouts, workload);
}

static bool needs_linker(const struct sides *sides)
{
    AUTO(all_layers) all = all_layers_of(sides);
    for (size_t i = 0; i < all.count; i++)
        if (layouts_need_linker(&all.items[i]->layouts))
            return true;
    return false;
}

static bool relink_layer(void *context, size_t job, struct error *err)
{
    const struct all_layers *all = context;
    return layouts_link(&all->items[job % all->count]->layouts, job / all->count, err);
}

static bool draw_layouts(struct sides *sides, const uint64_t *seeds, size_t count,
                         const cpu_set_t *own, struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    for (size_t i = 0; i < all.count; i++) {
        struct layouts *layouts = &all.items[i]->layouts;
        layouts->seeds = xrealloc(layouts->seeds, count, sizeof(*seeds));
        for (size_t draw = 0; draw < count; draw++)
            layouts->seeds[draw] = rng_derive(seeds[draw], "side", i);
        layouts->drawn = true;
    }
    if (!needs_linker(sides))
        return true;
    cpu_set_t cpus = *own;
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
    *address = function->address;
    return layer && layouts_locate(&layer->layouts, draw, relative, address);
}

const struct layout_ops stacks_layouts = {vary_layout,     draw_layouts,    restore_layout,
                                          retire_workload, locate_function, needs_linker};
