/* Sides that fpab builds from source. The supply's state is a struct packages, and the state of a
 * target's sides is a stack of builds for each. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/inspect/census.h"
#include "harness/inspect/object_code.h"
#include "harness/sides/build_queue.h"
#include "harness/sides/changed_code.h"
#include "harness/sides/packages.h"
#include "harness/sides/stack_lanes.h"
#include "harness/sides/stack_layouts.h"

static bool check(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    struct packages *packages = supply->state = xcalloc(1, sizeof(*packages));
    if (!packages_init(packages, supply->suite, supply->cache, labels, err))
        return false;
    for (size_t side = 0; side < labels->count; side++)
        record_copy(&side_facts_type, &facts[side], &packages->variants[side]->facts);
    return true;
}

static void outline(const struct supply *supply, size_t index, struct strlist *rows)
{
    const struct packages *packages = supply->state;
    const struct target *target = packages->items[index].target;
    const struct toolchain *const *toolchains = packages->items[index].toolchains;
    if (!toolchains[0]) {
        strlist_add(rows, "compiler");
        strlist_take(rows, xasprintf("the root's %s", target->compiler ? target->compiler : "cc"));
    }
    for (size_t side = 0; side < supply->side_count; side++) {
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

static bool find_change(struct supply *supply, size_t target, const struct target_record *record,
                        const char **change, struct error *err)
{
    struct packages *packages = supply->state;
    bool same_source =
        text_equal(record->source.sha256, packages->items[target].source.record.sha256);
    for (size_t side = 0; side < supply->side_count && !*change; side++) {
        AUTO(stack) stack = {0};
        if (!packages_open_stack(packages, &stack, target, side, err))
            return false;
        if (side >= record->build_count ||
            !text_equal(stack.build->record.key, record->builds[side].key))
            *change = same_source ? "build script, flags, libraries or tools" : "source";
    }
    return true;
}

static void release(struct supply *supply)
{
    if (supply->state)
        packages_release(supply->state);
    free(supply->state);
}

static bool open_sides(struct sides *sides, size_t target, struct error *err)
{
    struct stack *stacks = sides->state = xcalloc(sides->count, sizeof(*stacks));
    for (size_t side = 0; side < sides->count; side++)
        if (!build_queue_open(sides->supply, &stacks[side], target, side, err))
            return false;
    for (size_t side = 0; side < sides->count; side++)
        if (!stack_open_files(&stacks[side], stacks[side].variant->name, err))
            return false;
    return true;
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
    record_copy(&source_record_type, source, &stacks[0].layers[depth]->spec.source->record);
    for (size_t side = 0; side < sides->count; side++) {
        const struct layer *layer = stacks[side].layers[depth];
        struct build_record *build = side < *count ? &(*builds)[side] : ARRAY_PUSH(*builds, *count);
        record_copy(&build_record_type, build, &layer->build.record);
        /* Variants with the same flags share a cached build. */
        string_replace(&build->variant, xstrdup(layer->spec.variant->name));
        redact_all(&build->base_flags, sides->supply->cache);
        redact_all(&build->variant_flags, sides->supply->cache);
    }
}

static void record_builds(const struct sides *sides, struct target_record *record)
{
    const struct stack *stacks = sides->state;
    record_layer(&record->source, &record->builds, &record->build_count, sides, 0);
    systems_record(&record->root, stacks[0].layers[0]->spec.systems);
    for (size_t depth = 1; depth < stacks[0].layer_count; depth++) {
        if (depth > record->use_count)
            (void)ARRAY_PUSH(record->uses, record->use_count);
        struct library_record *library = &record->uses[depth - 1];
        string_replace(&library->name, xstrdup(stacks[0].layers[depth]->spec.target->name));
        record_layer(&library->source, &library->builds, &library->build_count, sides, depth);
        systems_record(&library->root, stacks[0].layers[depth]->spec.systems);
    }
    for (size_t side = 0; side < sides->count; side++)
        free(build_log_keep(sides->supply, &stacks[side], side, false));
}

enum { MAX_MISSED = 8 };

static bool is_rebuilt_name(const struct build *build, const char *soname)
{
    for (size_t i = 0; soname && i < build->links.count; i++)
        if (text_equal(build->links.items[i].soname, soname))
            return true;
    return false;
}

static const struct link *link_with_id(const struct build *build, const char *build_id)
{
    for (size_t i = 0; i < build->links.count; i++)
        if (text_equal(build->links.items[i].build_id, build_id))
            return &build->links.items[i];
    return NULL;
}

static void describe_file(struct object_record *object, const struct stack *stack, const char *path,
                          const struct outcome *traced)
{
    AUTO(image) image = IMAGE_INIT;
    struct error why;
    const struct layer *layer = stack_layer_of(stack, path);
    if (!image_open(&image, path, &why)) {
        /* What cannot be read may well be rebuilt, and must not make the proof invalid. */
        object->rebuilt = layer && image.fd < 0 && path_exists(path);
        object->census.unknown =
            object->rebuilt ? NOTE(CODE_FILE_UNREADABLE, "message", why.text) : NULL;
        return;
    }
    const struct build *build = layer ? &layer->build : stack->build;
    if (build != stack->build)
        object->library = xstrdup(layer->spec.target->name);
    AUTO_FREE char *build_id = image_build_id(&image);
    AUTO_FREE char *soname = image_soname(&image);
    if (!soname && image.header.e_type == ET_DYN)
        soname = xstrdup(path_base(path));
    const struct link *link = link_with_id(build, build_id);
    /* What lies in the tree is judged even if the shim never saw it: its frames will tell. */
    object->rebuilt = link || (layer && !is_rebuilt_name(build, soname));
    object->shadows_rebuilt = !object->rebuilt && is_rebuilt_name(build, soname);
    /* A shell or a tool beside the package may well use the system's libc. */
    if (!object->rebuilt && strlist_has(&traced->mapped_beside, path))
        for (size_t i = 1; i < stack->layer_count; i++)
            object->shadows_rebuilt |= is_rebuilt_name(&stack->layers[i]->build, soname);
    object->prebuilt_code = link && link->prebuilt_code;
    for (size_t i = 0; link && i < link->pieces.count; i++)
        if (provenance_spoils(link->pieces.items[i].provenance) &&
            object->missed.count < MAX_MISSED)
            strlist_add_unique(&object->missed, link->pieces.items[i].input);
    if (object->rebuilt)
        census_take(&object->census, &image);
}

static bool has_made(const struct stack *stack, const char *path, const char *build_id)
{
    for (size_t i = 0; i < stack->layer_count; i++) {
        const struct build *build = &stack->layers[i]->build;
        if ((build_id && strlist_has(&build->build_ids, build_id)) ||
            (path && strlist_has(&build->trace.code_outside, path)))
            return true;
    }
    return false;
}

/* A workspace holds $TMPDIR and $HOME too. */
static bool is_within(const struct stack *stack, const char *path)
{
    return path_below(path, stack->build->dir) || stack_layer_of(stack, path);
}

/* It also notes whether the file belongs to another side, or lies outside every build. */
static void inspect(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object)
{
    const struct stack *stacks = sides->state;
    describe_file(object, &stacks[side], path, traced);
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable; /* describe_file() has noted that */
    AUTO_FREE char *build_id =
        image_open(&image, path, &unreadable) ? image_build_id(&image) : NULL;
    bool inside = is_within(&stacks[side], path);
    for (size_t other = 0; other < sides->count; other++) {
        object->made_outside |= !inside && has_made(&stacks[other], path, build_id);
        object->of_other_side |=
            has_made(&stacks[other], NULL, build_id) && !has_made(&stacks[side], NULL, build_id);
    }
}

static enum provenance provenance(const struct sides *sides, size_t side, const char *path,
                                  const struct image *image, uint64_t address, const char **input)
{
    const struct stack *stack = stack_of(sides, side);
    AUTO_FREE char *build_id = image->elf ? image_build_id(image) : NULL;
    for (size_t i = 0; i < stack->layer_count; i++) {
        const struct link *link = link_with_id(&stack->layers[i]->build, build_id);
        if (link)
            return provenance_at(&link->pieces, address, input);
    }
    if (!is_within(stack, path) && !has_made(stack, path, build_id))
        return MADE_ELSEWHERE;
    return !image->elf || compile_facts_of(image).recorded ? MADE_UNKNOWN : MADE_MISSED;
}

static bool holds_command(const char *script, const char *command)
{
    const char *same = strstr(script, command);
    const char *after = same ? same + strlen(command) : NULL;
    return after && strchr(";&|<>\n", after[strspn(after, " ")]);
}

static bool training_missed(const struct build *build, const struct side_record *side)
{
    for (size_t i = 0; i < side->object_count; i++) {
        const char *relative = path_below(side->objects[i].path, "$BUILD");
        for (size_t j = 0; relative && j < build->links.count; j++)
            if (strlist_has(&build->links.items[j].paths, relative) &&
                link_is_among(&build->links.items[j], &build->record.trained))
                return false;
    }
    return build->record.trained.count > 0;
}

static void review(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record)
{
    const struct stack *stacks = sides->state;
    const struct build_spec *package = &stacks[0].layers[0]->spec;
    for (size_t i = 1; i < stacks[0].layer_count; i++) {
        const char *name = stacks[0].layers[i]->spec.target->name;
        if (!side_record_total(&record->sides[0], name).code_bytes)
            notes_add(&record->warnings, NOTE(CODE_LIBRARY_NOT_LOADED, "library", name));
    }
    if (sides->supply->suite->checks_change)
        record->functions = changed_code_find(stacks, record);
    if (package->toolchain->rust_version)
        notes_add(&record->warnings, NOTE(CODE_RUST_LIBRARY_PREBUILT));
    for (size_t side = 0; side < record->side_count; side++) {
        const struct side_facts *facts = &stacks[side].variant->facts;
        if (!facts->pgo && !facts->bolt)
            continue;
        if (holds_command(package->target->train.run, workload->run))
            notes_add(&record->warnings, NOTE(CODE_TRAINED_ON_WORKLOAD));
        record->sides[side].untrained = training_missed(stacks[side].build, &record->sides[side]);
    }
}

const struct origin origin_built = {
    .supply = {check, outline, packages_fetch, find_change, build_queue_run, open_sides,
               record_builds, stacks_close, release, packages_check_installed},
    .files = {stacks_enter, stacks_add_lanes, stacks_set_launch, stacks_scratch, stacks_name_file,
              stacks_find_copies, inspect, provenance, review, stacks_note_use},
    .layouts = &stacks_layouts,
};
