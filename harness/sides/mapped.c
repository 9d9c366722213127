#include "harness/sides/mapped.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/inspect/census.h"
#include "harness/inspect/maker.h"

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

void mapped_describe(struct object_record *object, const struct stack *stack, const char *path,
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
        object->library = xstrdup(layer->recipe.target->name);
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

void mapped_find_sharing(struct object_record *object, const struct stack *stacks, size_t count,
                         size_t side, const char *path)
{
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable;
    AUTO_FREE char *build_id =
        image_open(&image, path, &unreadable) ? image_build_id(&image) : NULL;
    bool inside = is_within(&stacks[side], path);
    for (size_t other = 0; other < count; other++) {
        object->made_outside |= !inside && has_made(&stacks[other], path, build_id);
        object->of_other_side |=
            has_made(&stacks[other], NULL, build_id) && !has_made(&stacks[side], NULL, build_id);
    }
}

enum provenance mapped_provenance(const struct stack *stack, const char *path,
                                  const struct image *image, uint64_t address, const char **input)
{
    AUTO_FREE char *build_id = image->elf ? image_build_id(image) : NULL;
    for (size_t i = 0; i < stack->layer_count; i++) {
        const struct link *link = link_with_id(&stack->layers[i]->build, build_id);
        if (link)
            return provenance_at(&link->pieces, address, input);
    }
    if (!is_within(stack, path) && !has_made(stack, path, build_id))
        return MADE_ELSEWHERE;
    return !image->elf || maker_of(image).recorded ? MADE_UNKNOWN : MADE_MISSED;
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

void mapped_review(struct workload_record *record, const struct stack *stacks,
                   const struct workload *workload)
{
    const struct recipe *package = &stacks[0].layers[0]->recipe;
    for (size_t i = 1; i < stacks[0].layer_count; i++) {
        const char *name = stacks[0].layers[i]->recipe.target->name;
        if (!side_record_total(&record->sides[0], name).code_bytes)
            notes_add(&record->warnings, NOTE(CODE_LIBRARY_NOT_LOADED, "library", name));
    }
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
