/* Sides that someone else has built. A target's sides are stacks of one layer each. */
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/distro/needs.h"
#include "harness/inspect/census.h"
#include "harness/sides/prebuilt.h"
#include "harness/sides/relinker.h"
#include "harness/sides/stack_sides.h"

struct delivery {
    struct systems systems;
    char *keys[MAX_SIDES];
    char *versions[MAX_SIDES];
};

struct deliveries {
    struct strlist labels;
    enum frames frames[MAX_SIDES];
    struct index judged;    /* the provenance of files, by path */
    struct delivery *items; /* by target */
};

/* Two labels say what they are. Of any others, the baseline is the one without frames. */
static enum frames frames_claimed(const char *label, const char *baseline)
{
    if (text_equal(label, "omit") || text_equal(label, "fp"))
        return text_equal(label, "fp") ? FRAMES_ON : FRAMES_OFF;
    return text_equal(label, baseline) || text_equal(baseline, "fp") ? FRAMES_OFF : FRAMES_ON;
}

static bool check_target(const struct target *target, const struct strlist *labels,
                         struct error *err)
{
    AUTO(strlist) known = {0};
    for (size_t i = 0; i < target->prebuilt_count; i++)
        strlist_add(&known, target->prebuilt[i].label);
    if (!known.count)
        return error_set(err,
                         "'%s' is built from source, and others are prebuilt (make a study of each "
                         "kind, with --only)",
                         target->name);
    if (target->compiler || target->flag_set || target->flags.count)
        return error_set(err,
                         "'%s' is prebuilt, so it takes no compiler and no flags (remove them)",
                         target->name);
    for (size_t side = 0; side < labels->count; side++) {
        const struct prebuilt_side *files = prebuilt_find(target, labels->items[side]);
        AUTO_FREE char *hint = text_suggest(labels->items[side], &known);
        if (!files)
            return error_set(err, "'%s' has no prebuilt side '%s' (%s)", target->name,
                             labels->items[side], hint);
        if (!prebuilt_check(target, files, err))
            return false;
    }
    return true;
}

static bool check(struct builder *builder, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    const struct suite *suite = builder->suite;
    struct deliveries *deliveries = builder->state = xcalloc(1, sizeof(*deliveries));
    deliveries->items = xcalloc(suite->count, sizeof(*deliveries->items));
    strlist_extend(&deliveries->labels, labels);
    for (size_t t = 0; t < suite->count; t++)
        if (!check_target(&suite->targets[t], labels, err))
            return error_context(err, "%s:%zu", suite->targets[t].file, suite->targets[t].line);
    const char *baseline = suite->count ? suite->targets[0].prebuilt[0].label : labels->items[0];
    for (size_t side = 0; side < labels->count; side++) {
        enum frames frames = deliveries->frames[side] =
            frames_claimed(labels->items[side], baseline);
        facts[side] = (struct side_facts){ORIGIN_PREBUILT, frames,
                                          frames == FRAMES_ON ? FRAMES_ON : FRAMES_DEFAULT,
                                          .library_frames = frames};
    }
    return needs_check(suite, err) && systems_check(suite, err);
}

static const struct prebuilt_side *side_of(const struct builder *builder,
                                           const struct target *target, size_t side)
{
    const struct deliveries *deliveries = builder->state;
    return prebuilt_find(target, deliveries->labels.items[side]);
}

static struct delivery *delivery_of(const struct builder *builder, const struct target *target)
{
    const struct deliveries *deliveries = builder->state;
    return &deliveries->items[target - builder->suite->targets];
}

static void outline(const struct builder *builder, size_t target, struct strlist *rows)
{
    for (size_t side = 0; side < builder->side_count; side++) {
        const struct prebuilt_side *files =
            side_of(builder, &builder->suite->targets[target], side);
        AUTO_FREE char *paths = strlist_join(&files->paths, ", ");
        strlist_add(rows, "prebuilt");
        strlist_take(rows, xasprintf("%s: %s", files->label, paths));
    }
}

static struct note *fetch(struct builder *builder, size_t index)
{
    const struct target *target = &builder->suite->targets[index];
    struct delivery *delivery = delivery_of(builder, target);
    struct error err;
    for (size_t side = 0; side < builder->side_count; side++) {
        if (!prebuilt_key(&delivery->keys[side], target, side_of(builder, target, side), &err))
            return NOTE(CODE_SOURCE_FAILED, "message", err.text);
        delivery->versions[side] = prebuilt_version(target, side_of(builder, target, side));
    }
    bool ready =
        systems_open_base(&delivery->systems, target, builder->cache, builder->observer, &err) &&
        systems_complete(&delivery->systems, target, NULL, NULL, builder->cache, builder->observer,
                         &err);
    return ready ? NULL : NOTE(CODE_ROOT_FAILED, "message", err.text);
}

static bool find_change(struct builder *builder, size_t target, const struct target_record *record,
                        const char **change, struct error *err)
{
    (void)err;
    const struct delivery *delivery = delivery_of(builder, &builder->suite->targets[target]);
    for (size_t side = 0; side < builder->side_count; side++)
        if (side >= record->build_count ||
            !text_equal(delivery->keys[side], record->builds[side].key))
            *change = "prebuilt files";
    return true;
}

static void release(struct builder *builder)
{
    struct deliveries *deliveries = builder->state;
    for (size_t t = 0; t < builder->suite->count; t++) {
        systems_release(&deliveries->items[t].systems);
        for (size_t side = 0; side < builder->side_count; side++) {
            free(deliveries->items[t].keys[side]);
            free(deliveries->items[t].versions[side]);
        }
    }
    strlist_release(&deliveries->labels);
    index_release(&deliveries->judged);
    free(deliveries->items);
    free(deliveries);
}

static struct note *open_side(struct sides *sides, size_t side)
{
    const struct delivery *delivery = delivery_of(sides->builder, sides->target);
    const struct prebuilt_side *files = side_of(sides->builder, sides->target, side);
    struct stack *stack = (struct stack *)sides->state + side;
    struct layer *layer = xcalloc(1, sizeof(*layer));
    *layer = (struct layer){{sides->target, .systems = &delivery->systems}, .build = BUILD_INIT};
    *stack = (struct stack){NULL, &layer->build, xcalloc(1, sizeof(*stack->layers)), 1};
    stack->layers[0] = layer;
    layer->build.record = (struct build_record){
        xstrdup(files->label), xstrdup(delivery->keys[side]), .compiler = xstrdup("prebuilt")};
    for (size_t earlier = 0; earlier < side; earlier++)
        layer->recipe.copy += text_equal(delivery->keys[earlier], delivery->keys[side]);
    struct error err;
    return prebuilt_open(&layer->build, &layer->recipe, files, sides->builder->cache, &err)
               ? stack_sides_open_files(sides, side, files->label)
               : NOTE(CODE_SOURCE_FAILED, "message", err.text);
}

static struct note *open_sides(struct sides *sides, size_t target)
{
    (void)target;
    sides->state = xcalloc(sides->count, sizeof(struct stack));
    struct note *failure = NULL;
    for (size_t side = 0; side < sides->count && !failure; side++)
        failure = open_side(sides, side);
    return failure;
}

static void record_files(const struct sides *sides, struct target_record *record)
{
    const struct delivery *delivery = delivery_of(sides->builder, sides->target);
    struct hash hash;
    hash_init(&hash);
    for (size_t side = 0; side < sides->count; side++) {
        hash_add_text(&hash, delivery->keys[side]);
        record_copy(&build_record_type,
                    side < record->build_count ? &record->builds[side]
                                               : ARRAY_PUSH(record->builds, record->build_count),
                    &stack_sides_get(sides, side)->build->record);
    }
    const char *first = side_of(sides->builder, sides->target, 0)->paths.items[0];
    source_record_release(&record->source);
    record->source =
        (struct source_record){xstrdup("prebuilt"), cache_redact(sides->builder->cache, first),
                               xstrdup(delivery->versions[0]), .sha256 = hash_finish(&hash)};
    systems_record(&record->root, &delivery->systems);
}

static void inspect(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object)
{
    const struct stack *stack = stack_sides_get(sides, side);
    AUTO(image) image = IMAGE_INIT;
    struct error why;
    bool readable = image_open(&image, path, &why);
    AUTO_FREE char *soname = readable ? image_soname(&image) : NULL;
    object->rebuilt = stack_layer_of(stack, path) != NULL;
    object->shadows_rebuilt = !object->rebuilt && soname &&
                              strlist_has(&traced->mapped_beside, path) &&
                              prebuilt_has_library(stack->build, soname);
    if (object->rebuilt && readable)
        census_take(&object->census, &image);
    else if (object->rebuilt)
        object->census.unknown = NOTE(CODE_FILE_UNREADABLE, "message", why.text);
}

static char *hash_code(const char *path)
{
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable;
    return image_open(&image, path, &unreadable) ? image_code_hash(&image) : NULL;
}

/* No link was seen, so a file counts as a whole: the flags missed one whose code is the same on a
 * side that claims other frames. */
static enum provenance judge_file(const struct sides *sides, size_t side, const char *relative)
{
    const struct deliveries *deliveries = sides->builder->state;
    AUTO_FREE char *path = path_join(stack_sides_get(sides, side)->build->tree, relative);
    AUTO_FREE char *own = hash_code(path);
    for (size_t other = 0; own && other < sides->count; other++) {
        string_replace(&path, path_join(stack_sides_get(sides, other)->build->tree, relative));
        bool differs = deliveries->frames[other] != deliveries->frames[side];
        AUTO_FREE char *theirs = differs ? hash_code(path) : NULL;
        if (text_equal(own, theirs))
            return MADE_MISSED;
    }
    return MADE_REBUILT;
}

/* Each function that is sampled asks, so the answers are kept. */
static enum provenance provenance(const struct sides *sides, size_t side, const char *path,
                                  const struct image *image, uint64_t address, const char **input)
{
    (void)image, (void)address, (void)input;
    struct deliveries *deliveries = sides->builder->state;
    const char *relative = path_below(path, stack_sides_get(sides, side)->build->tree);
    if (!relative)
        return MADE_ELSEWHERE;
    if (index_get(&deliveries->judged, path) == NOT_INDEXED)
        index_set(&deliveries->judged, path, judge_file(sides, side, relative));
    return (enum provenance)index_get(&deliveries->judged, path);
}

static void review(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record)
{
    (void)workload;
    char *const *versions = delivery_of(sides->builder, sides->target)->versions;
    notes_add(&record->warnings, NOTE(CODE_PREBUILT));
    for (size_t side = 1; side < sides->count; side++)
        if (versions[0] && versions[side] && !text_equal(versions[0], versions[side]))
            notes_add(&record->warnings, NOTE(CODE_VERSIONS_DIFFER, "baseline", versions[0],
                                              "version", versions[side]));
}

static struct note *vary_layout(struct sides *sides, struct workload_record *record,
                                size_t workload)
{
    (void)sides, (void)record, (void)workload;
    return NOTE(CODE_LAYOUT_PREBUILT);
}

const struct origin origin_prebuilt = {
    .check = check,
    .outline = outline,
    .fetch = fetch,
    .find_change = find_change,
    .release = release,
    .open = open_sides,
    .record = record_files,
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
    .vary_layout = vary_layout,
    .restore_layout = relinker_restore,
};
