/* Sides that someone else has built. A target's sides are stacks of one layer each. */
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/builder/prefix.h"
#include "harness/distro/binary_packages.h"
#include "harness/files/tree.h"
#include "harness/inspect/census.h"
#include "harness/sides/stack.h"
#include "harness/sides/stack_lanes.h"
#include "harness/workspace/workspace.h"

/* What is known of one target's sides. */
struct prebuilt_target {
    struct systems systems;
    char *keys[MAX_SIDES]; /* hashes of their content */
    char *versions[MAX_SIDES];
};

/* The supply's state. */
struct prebuilt_supply {
    struct strlist labels;
    enum frames frames[MAX_SIDES];
    struct index judged;           /* the provenance of files, by path */
    struct prebuilt_target *items; /* by target */
};

static const struct prebuilt_side *prebuilt_find(const struct target *target, const char *label)
{
    for (size_t i = 0; i < target->prebuilt_count; i++)
        if (text_equal(target->prebuilt[i].label, label))
            return &target->prebuilt[i];
    return NULL;
}

static struct strlist paths_of(const struct target *target, const struct prebuilt_side *side)
{
    struct strlist paths = {0};
    for (size_t i = 0; i < side->paths.count; i++)
        strlist_take(&paths, path_join(target->dir, side->paths.items[i]));
    return paths;
}

/* A side must be one folder, or package files that are all there. */
static bool prebuilt_check(const struct target *target, const struct prebuilt_side *side,
                           struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        AUTO(strlist) entries = {0};
        AUTO(strlist) folders = {0};
        dir_find(&entries, path, "*");
        const char *package = NULL;
        for (size_t j = 0; !package && j < entries.count; j++)
            package = package_file_has_suffix(entries.items[j]) ? entries.items[j] : NULL;
        dir_find(&folders, path, "@(usr|bin|lib*([0-9]))");
        if (!path_is_dir(path) && !path_is_file(path))
            return error_set(
                err, "there is no folder or file %s ('prebuilt' is relative to the suite file)",
                path);
        if (package && !folders.count)
            return error_set(
                err, "%s holds packages, and not their files (list each, as in '%s: [%s/%s]')",
                path, side->label, side->paths.items[i], path_base(package));
        if (!(path_is_dir(path) ? paths.count == 1 : package_file_is_one(path)))
            return error_set(
                err,
                "%s is no .deb, .rpm or .pkg.tar file (a side is a list of those, or one folder)",
                path);
    }
    return true;
}

static bool prebuilt_key(char **key, const struct target *target, const struct prebuilt_side *side,
                         struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, target->installed ? "installed" : "prebuilt");
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *hex = NULL;
        if (!tree_hash(paths.items[i], &hex, err))
            return false;
        hash_add_text(&hash, hex);
    }
    string_replace(key, hash_finish(&hash));
    return true;
}

static char *prebuilt_version(const struct target *target, const struct prebuilt_side *side)
{
    AUTO_FREE char *first = path_join(target->dir, side->paths.items[0]);
    return path_is_dir(first) ? NULL : package_file_version(first);
}

static bool fill(const struct build *build, const struct target *target,
                 const struct prebuilt_side *side, struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    AUTO_FREE char *scratch = path_join(build->dir, "tmp");
    if (!tree_reset(build->kept, err) || !tree_reset(build->dir, err) || !dir_create(scratch, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (!(path_is_dir(paths.items[i]) ? tree_copy : package_file_unpack)(paths.items[i],
                                                                             build->prefix, err))
            return false;
    return !target->installed || prefix_merge_usr(build->prefix, err);
}

/* Takes the cache entry of a @build that has its key, and unpacks the files unless they are there.
 */
static bool prebuilt_open(struct build *build, const struct build_spec *spec,
                          const struct prebuilt_side *side, const struct cache *cache,
                          struct error *err)
{
    if (!build_take_entry(build, spec->copy, "", cache, err))
        return false;
    AUTO_FREE char *files = build_kept_files(build);
    return path_is_dir(files)
               ? workspace_repair(build->dir, files, err)
               : fill(build, spec->target, side, err) && workspace_create(build->dir, files, err);
}

/* The loader asks for a library by that name, so a file or a link has it. */
static bool is_another(void *soname, const struct tree_entry *entry, struct error *err)
{
    return !text_equal(path_base(entry->path), soname) || error_set(err, "found");
}

static bool prebuilt_has_library(const struct build *build, const char *soname)
{
    struct error found;
    return !tree_walk(build->prefix, is_another, (void *)soname, &found);
}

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

static bool check(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    const struct suite *suite = supply->suite;
    struct prebuilt_supply *state = supply->state = xcalloc(1, sizeof(*state));
    state->items = xcalloc(suite->count, sizeof(*state->items));
    strlist_extend(&state->labels, labels);
    for (size_t t = 0; t < suite->count; t++)
        if (!check_target(&suite->targets[t], labels, err))
            return error_context(err, "%s:%zu", suite->targets[t].file, suite->targets[t].line);
    const char *baseline = suite->count ? suite->targets[0].prebuilt[0].label : labels->items[0];
    for (size_t side = 0; side < labels->count; side++) {
        enum frames frames = state->frames[side] = frames_claimed(labels->items[side], baseline);
        facts[side] = (struct side_facts){ORIGIN_PREBUILT, frames,
                                          frames == FRAMES_ON ? FRAMES_ON : FRAMES_DEFAULT,
                                          .library_frames = frames};
    }
    return needs_check(suite, err) && systems_check(suite, err);
}

static const struct prebuilt_side *side_of(const struct supply *supply, const struct target *target,
                                           size_t side)
{
    const struct prebuilt_supply *state = supply->state;
    return prebuilt_find(target, state->labels.items[side]);
}

static struct prebuilt_target *known_of(const struct supply *supply, const struct target *target)
{
    const struct prebuilt_supply *state = supply->state;
    return &state->items[target - supply->suite->targets];
}

static void outline(const struct supply *supply, size_t target, struct strlist *rows)
{
    for (size_t side = 0; side < supply->side_count; side++) {
        const struct prebuilt_side *files = side_of(supply, &supply->suite->targets[target], side);
        AUTO_FREE char *paths = strlist_join(&files->paths, ", ");
        strlist_add(rows, "prebuilt");
        strlist_take(rows, xasprintf("%s: %s", files->label, paths));
    }
}

static bool fetch(struct supply *supply, size_t index, struct error *err)
{
    const struct target *target = &supply->suite->targets[index];
    struct prebuilt_target *known = known_of(supply, target);
    for (size_t side = 0; side < supply->side_count; side++) {
        if (!prebuilt_key(&known->keys[side], target, side_of(supply, target, side), err))
            return note_fail(err, NOTE(CODE_SOURCE_FAILED, "message", err->text));
        known->versions[side] = prebuilt_version(target, side_of(supply, target, side));
    }
    bool ready =
        systems_open_base(&known->systems, target, supply->cache, supply->observer, err) &&
        systems_complete(&known->systems, target, NULL, NULL, supply->cache, supply->observer, err);
    return ready || note_fail(err, NOTE(CODE_ROOT_FAILED, "message", err->text));
}

static bool find_change(struct supply *supply, size_t target, const struct target_record *record,
                        const char **change, struct error *err)
{
    (void)err;
    const struct prebuilt_target *known = known_of(supply, &supply->suite->targets[target]);
    for (size_t side = 0; side < supply->side_count; side++)
        if (side >= record->build_count || !text_equal(known->keys[side], record->builds[side].key))
            *change = "prebuilt files";
    return true;
}

static void release(struct supply *supply)
{
    struct prebuilt_supply *state = supply->state;
    for (size_t t = 0; t < supply->suite->count; t++) {
        systems_release(&state->items[t].systems);
        for (size_t side = 0; side < supply->side_count; side++) {
            free(state->items[t].keys[side]);
            free(state->items[t].versions[side]);
        }
    }
    strlist_release(&state->labels);
    index_release(&state->judged);
    free(state->items);
    free(state);
}

static bool open_side(struct sides *sides, size_t side, struct error *err)
{
    const struct prebuilt_target *known = known_of(sides->supply, sides->target);
    const struct prebuilt_side *files = side_of(sides->supply, sides->target, side);
    struct stack *stack = stack_of(sides, side);
    struct layer *layer = xcalloc(1, sizeof(*layer));
    *layer = (struct layer){{sides->target, .systems = &known->systems}, .build = BUILD_INIT};
    *stack = (struct stack){NULL, &layer->build, xcalloc(1, sizeof(*stack->layers)), 1};
    stack->layers[0] = layer;
    layer->build.record = (struct build_record){xstrdup(files->label), xstrdup(known->keys[side]),
                                                .compiler = xstrdup("prebuilt")};
    for (size_t earlier = 0; earlier < side; earlier++)
        layer->spec.copy += text_equal(known->keys[earlier], known->keys[side]);
    return prebuilt_open(&layer->build, &layer->spec, files, sides->supply->cache, err)
               ? stack_open_files(stack, files->label, err)
               : note_fail(err, NOTE(CODE_SOURCE_FAILED, "message", err->text));
}

static bool open_sides(struct sides *sides, size_t target, struct error *err)
{
    (void)target;
    sides->state = xcalloc(sides->count, sizeof(struct stack));
    for (size_t side = 0; side < sides->count; side++)
        if (!open_side(sides, side, err))
            return false;
    return true;
}

static void record_files(const struct sides *sides, struct target_record *record)
{
    const struct prebuilt_target *known = known_of(sides->supply, sides->target);
    struct hash hash;
    hash_init(&hash);
    for (size_t side = 0; side < sides->count; side++) {
        hash_add_text(&hash, known->keys[side]);
        record_copy(&build_record_type,
                    side < record->build_count ? &record->builds[side]
                                               : ARRAY_PUSH(record->builds, record->build_count),
                    &stack_of(sides, side)->build->record);
    }
    const char *first = side_of(sides->supply, sides->target, 0)->paths.items[0];
    source_record_release(&record->source);
    record->source =
        (struct source_record){xstrdup("prebuilt"), cache_redact(sides->supply->cache, first),
                               xstrdup(known->versions[0]), .sha256 = hash_finish(&hash)};
    systems_record(&record->root, &known->systems);
}

static void inspect(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object)
{
    const struct stack *stack = stack_of(sides, side);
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
    const struct prebuilt_supply *state = sides->supply->state;
    AUTO_FREE char *path = path_join(stack_of(sides, side)->build->tree, relative);
    AUTO_FREE char *own = hash_code(path);
    for (size_t other = 0; own && other < sides->count; other++) {
        string_replace(&path, path_join(stack_of(sides, other)->build->tree, relative));
        bool differs = state->frames[other] != state->frames[side];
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
    struct prebuilt_supply *state = sides->supply->state;
    const char *relative = path_below(path, stack_of(sides, side)->build->tree);
    if (!relative)
        return MADE_ELSEWHERE;
    if (index_get(&state->judged, path) == NOT_INDEXED)
        index_set(&state->judged, path, judge_file(sides, side, relative));
    return (enum provenance)index_get(&state->judged, path);
}

static void review(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record)
{
    (void)workload;
    char *const *versions = known_of(sides->supply, sides->target)->versions;
    notes_add(&record->warnings, NOTE(CODE_PREBUILT));
    for (size_t side = 1; side < sides->count; side++)
        if (versions[0] && versions[side] && !text_equal(versions[0], versions[side]))
            notes_add(&record->warnings, NOTE(CODE_VERSIONS_DIFFER, "baseline", versions[0],
                                              "version", versions[side]));
}

const struct origin origin_prebuilt = {
    .supply = {check, outline, fetch, find_change, NULL, open_sides, record_files, stacks_close,
               release, NULL},
    .files = {stacks_enter, stacks_add_lanes, stacks_set_launch, stacks_scratch, stacks_name_file,
              stacks_find_copies, inspect, provenance, review, stacks_note_use},
    .single_layout_code = CODE_LAYOUT_PREBUILT,
};
