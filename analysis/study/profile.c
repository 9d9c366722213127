#include "analysis/study/profile.h"

const char *const stack_class_names[] = {"exact", "skipped", "broken", "capped", "unjudged", NULL};
const char *const frame_class_names[] = {"unknown", "framed", "frameless", "reused", NULL};

const struct unwinder_name unwinder_names[UNWINDER_KINDS] = {
    [UNWINDER_FRAMES] = {"frames", "frame pointers", "fp"},
    [UNWINDER_SFRAME] = {"sframe", "SFrame", "sframe"},
    [UNWINDER_DWARF] = {"dwarf", "DWARF", "dwarf"},
};

/* clang-format off */
static const struct record_type function_side_type = RECORD_TYPE(function_side,
    FIELD(function_side, bytes, COUNT),
    FIELD_OF(function_side, frame, ENUM, frame_class_names),
    FIELD(function_side, samples, NUMBERS),
    FIELD(function_side, instructions, COUNT),
    FIELD(function_side, accesses, COUNT),
    FIELD(function_side, calls, COUNT),
    FIELD(function_side, skips, COUNT),
    FIELD(function_side, breaks, COUNT),
    FIELD(function_side, stops, COUNT));

static const struct record_type profile_function_type = RECORD_TYPE(profile_function,
    FIELD(profile_function, object, NAME),
    FIELD(profile_function, name, NAME),
    FIELD(profile_function, rebuilt, BOOL),
    FIELD_LIST(profile_function, sides, side_count, &function_side_type));

static const struct record_type call_tree_type = RECORD_TYPE(call_tree,
    FIELD(call_tree, parents, NUMBERS),
    FIELD(call_tree, functions, NUMBERS),
    FIELD(call_tree, samples, NUMBERS));

static const struct record_type unwound_type = RECORD_TYPE(unwound,
    FIELD(unwound, stacks, NUMBERS),
    FIELD(unwound, with_main, COUNT),
    FIELD_OF(unwound, tree, RECORD, &call_tree_type),
    FIELD(unwound, walks, COUNT),
    FIELD(unwound, walk_s, NUMBER),
    FIELD(unwound, table_bytes, COUNT),
    FIELD(unwound, heap_bytes, COUNT));

static const struct record_type profile_side_type = RECORD_TYPE(profile_side,
    FIELD(profile_side, samples, NUMBERS),
    FIELD(profile_side, rebuilt_samples, COUNT),
    FIELD(profile_side, cpu_s, NUMBER),
    FIELD(profile_side, kernel_s, NUMBER),
    FIELD(profile_side, instructions, COUNT),
    FIELD(profile_side, rebuilt_calls, COUNT),
    FIELD(profile_side, needs, NUMBERS),
    FIELD_AS("stacks", profile_side, by[UNWINDER_FRAMES].stacks, NUMBERS, NULL),
    FIELD_AS("main_by_frames", profile_side, by[UNWINDER_FRAMES].with_main, COUNT, NULL),
    FIELD_AS("by_frames", profile_side, by[UNWINDER_FRAMES].tree, RECORD, &call_tree_type),
    FIELD_AS("main_by_dwarf", profile_side, by[UNWINDER_DWARF].with_main, COUNT, NULL),
    FIELD_AS("by_dwarf", profile_side, by[UNWINDER_DWARF].tree, RECORD, &call_tree_type),
    FIELD_AS("stacks_by_dwarf", profile_side, by[UNWINDER_DWARF].stacks, NUMBERS, NULL),
    FIELD_AS("dwarf_walks", profile_side, by[UNWINDER_DWARF].walks, COUNT, NULL),
    FIELD_AS("dwarf_walk_s", profile_side, by[UNWINDER_DWARF].walk_s, NUMBER, NULL),
    FIELD_AS("dwarf_table_bytes", profile_side, by[UNWINDER_DWARF].table_bytes, COUNT, NULL),
    FIELD_AS("dwarf_heap_bytes", profile_side, by[UNWINDER_DWARF].heap_bytes, COUNT, NULL),
    FIELD_AS("sframe", profile_side, by[UNWINDER_SFRAME], RECORD, &unwound_type));

static const struct record_type sampling_cost_type = RECORD_TYPE(sampling_cost,
    FIELD(sampling_cost, stack_bytes, COUNT),
    FIELD(sampling_cost, samples, COUNT),
    FIELD(sampling_cost, lost, COUNT),
    FIELD(sampling_cost, truncated, COUNT),
    FIELD(sampling_cost, bytes, COUNT),
    FIELD(sampling_cost, unwind_s, NUMBER),
    FIELD(sampling_cost, slowdowns, NUMBERS));

const struct record_type profile_type = RECORD_TYPE(profile,
    FIELD(profile, event, NAME),
    FIELD(profile, frequency, COUNT),
    FIELD(profile, brief, BOOL),
    FIELD_NOTE(profile, uncounted),
    FIELD_NOTES(profile, refusals),
    FIELD_LIST(profile, sides, side_count, &profile_side_type),
    FIELD_LIST(profile, costs, cost_count, &sampling_cost_type),
    FIELD_LIST(profile, functions, function_count, &profile_function_type));
/* clang-format on */

char *profile_file(const char *workload)
{
    return xasprintf("profile-%s.json", workload);
}

static bool are_counts(const struct numbers *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!(list->items[i] >= 0 && list->items[i] < 1e12))
            return false;
    return true;
}

static bool tree_is_sound(const struct call_tree *tree, size_t functions)
{
    size_t count = tree->parents.count;
    bool sound = tree->functions.count == count && tree->samples.count == count &&
                 are_counts(&tree->parents) && are_counts(&tree->functions) &&
                 are_counts(&tree->samples);
    for (size_t i = 1; sound && i < count; i++)
        sound = tree->parents.items[i] < (double)i && tree->functions.items[i] < (double)functions;
    return sound;
}

bool profile_check(const struct profile *profile, size_t sides, struct error *err)
{
    bool sound = profile->side_count == sides && profile->cost_count;
    for (size_t i = 0; sound && i < sides; i++) {
        const struct profile_side *side = &profile->sides[i];
        sound = are_counts(&side->samples) && are_counts(&side->needs);
        for (const struct unwound *by = side->by; by < side->by + UNWINDER_KINDS; by++)
            sound &= are_counts(&by->stacks) && tree_is_sound(&by->tree, profile->function_count);
    }
    return sound ||
           error_set(err, "the profile is damaged (remove the file, and run 'fpab profile' again)");
}

const struct function_side *function_on(const struct profile_function *function, size_t side)
{
    static const struct function_side nothing;
    return side < function->side_count ? &function->sides[side] : &nothing;
}

void profile_release(struct profile *profile)
{
    record_release(&profile_type, profile);
}
