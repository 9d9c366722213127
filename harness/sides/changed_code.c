#include "harness/sides/changed_code.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "harness/inspect/function_table.h"

/* A change to a header can touch every function. So many are kept of those that lack a frame on a
 * side that keeps frames, and as many of the others. */
enum { MOST_KEPT = 1000 };

static enum provenance maker_in_link(const void *link, uint64_t address, const char **input)
{
    return link ? provenance_at(&((const struct link *)link)->pieces, address, input)
                : MADE_UNKNOWN;
}

/* A build that strips what it installs often leaves a copy with names. */
static void open_with_names(struct image *image, const struct link *link, const char *path)
{
    struct error unreadable; /* the proof tells of a file that cannot be read */
    for (size_t i = 0; link && i < link->paths.count; i++) {
        AUTO_FREE char *original = link_original(link, i);
        if (image_open(image, original, &unreadable) && image_section_bytes(image, ".symtab"))
            return;
        image_release(image);
        *image = (struct image)IMAGE_INIT;
    }
    image_open(image, path, &unreadable);
}

static void add_file(struct function_table *table, struct strlist *objects,
                     const struct stack *stack, const char *name)
{
    const char *relative;
    const struct layer *layer = stack_layer_named(stack, name, &relative);
    if (!layer)
        return;
    const struct link *link = NULL;
    for (size_t i = 0; i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            link = &layer->build.links.items[i];
    AUTO_FREE char *path = path_join(layer->build.tree, relative);
    AUTO(image) image = IMAGE_INIT;
    open_with_names(&image, link, path);
    function_table_add(table, &image, maker_in_link, link);
    for (size_t i = 0; link && i < link->objects.count; i++)
        strlist_add_unique(objects, link->objects.items[i]);
}

static struct function_table table_of(const struct stack *stack, const struct side_record *side)
{
    struct function_table table = {0};
    AUTO(strlist) objects = {0};
    for (size_t i = 0; i < side->object_count; i++)
        if (side->objects[i].rebuilt)
            add_file(&table, &objects, stack, side->objects[i].path);
    for (size_t i = 0; i < objects.count; i++)
        function_table_add_objects(&table, objects.items[i]);
    return table;
}

static void describe(struct changed_function *function, const struct function_table *tables)
{
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        const struct named_function *own = function_table_find(&tables[side], function->name);
        if (!own)
            continue;
        function->sides[side] = (struct function_build){
            own->framing, own->assembly, own->bytes,
            .code_sha256 = own->code_hash ? xasprintf("%016" PRIx64, own->code_hash) : NULL};
        if (side == HEAD_FP)
            function->source = xstrdup(own->source);
    }
}

static bool own_flags_differ(const struct stack *stacks)
{
    for (size_t i = 0; i < stacks->layer_count; i++)
        if (!strlist_equal(&stacks[BASE_FP].layers[i]->build.record.own_frame_flags,
                           &stacks[HEAD_FP].layers[i]->build.record.own_frame_flags))
            return true;
    return false;
}

static bool may_concern_frames(const struct changed_function *function)
{
    enum framing then = function->sides[BASE_FP].framing, now = function->sides[HEAD_FP].framing;
    return then != now && (then >= FRAMING_UNTABLED || now >= FRAMING_UNTABLED ||
                           (then == FRAMING_PRESENT && now == FRAMING_NEEDLESS));
}

struct changed_functions *changed_code_find(const struct stack *stacks,
                                            const struct workload_record *record)
{
    struct changed_functions *found = xcalloc(1, sizeof(*found));
    struct function_table tables[CHANGE_SIDES];
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        tables[side] = table_of(&stacks[side], &record->sides[side]);
        numbers_add(&found->unnamed_missing, (double)tables[side].unnamed_missing);
    }
    /* The build's own flags change no code here, so any function may be one that they concern. */
    bool wants_all = own_flags_differ(stacks);
    size_t kept[2] = {0};
    AUTO(index) seen = {0};
    for (size_t side = CHANGE_SIDES; side-- > 0;)
        for (size_t i = 0; i < tables[side].count; i++) {
            if (index_set(&seen, tables[side].items[i].name, i) != NOT_INDEXED)
                continue;
            struct changed_function *function =
                changed_functions_add(found, tables[side].items[i].name);
            describe(function, tables);
            if (!(wants_all || changed_function_differs(function)) ||
                kept[may_concern_frames(function)]++ >= MOST_KEPT)
                changed_functions_drop_last(found);
        }
    for (size_t side = 0; side < CHANGE_SIDES; side++)
        function_table_release(&tables[side]);
    return found;
}
