#include "harness/profile/profile_builder.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_NODES = 200000 };

static char *key_of(const char *object, const char *name)
{
    return xasprintf("%s\n%s", name, object);
}

bool profile_builder_knows(const struct profile_builder *builder, const char *object,
                           const char *name)
{
    AUTO_FREE char *key = key_of(object, name);
    return index_get(&builder->places, key) != NOT_INDEXED;
}

size_t profile_builder_function(struct profile_builder *builder, const char *object,
                                const char *name, bool rebuilt)
{
    AUTO_FREE char *key = key_of(object, name);
    struct profile *profile = &builder->profile;
    size_t place = index_get(&builder->places, key);
    if (place != NOT_INDEXED)
        return place;
    index_set(&builder->places, key, profile->function_count);
    *ARRAY_PUSH(profile->functions, profile->function_count) = (struct profile_function){
        .object = xstrdup(object), .name = xstrdup(name), .rebuilt = rebuilt};
    return profile->function_count - 1;
}

struct function_side *profile_builder_entry(struct profile_builder *builder, size_t function,
                                            size_t side)
{
    struct profile_function *entry = &builder->profile.functions[function];
    while (entry->side_count < builder->profile.side_count)
        (void)ARRAY_PUSH(entry->sides, entry->side_count);
    return &entry->sides[side];
}

static size_t add_node(struct call_tree *tree, struct tree_links **links, size_t parent,
                       size_t function)
{
    size_t node = tree->parents.count;
    numbers_add(&tree->parents, (double)parent);
    numbers_add(&tree->functions, (double)function);
    numbers_add(&tree->samples, 0);
    *links = array_grow(*links, node, sizeof(**links));
    (*links)[node].next_sibling = (*links)[parent].first_child;
    (*links)[parent].first_child = node;
    return node;
}

void profile_builder_add_stack(struct profile_builder *builder, size_t side, size_t unwinder,
                               const size_t *functions, size_t count, double weight)
{
    struct call_tree *tree = &builder->profile.sides[side].by[unwinder].tree;
    struct tree_links **links = &builder->links[side][unwinder];
    size_t node = tree->parents.count ? 0 : add_node(tree, links, 0, 0);
    while (count--) {
        size_t child = (*links)[node].first_child;
        while (child && (size_t)tree->functions.items[child] != functions[count])
            child = (*links)[child].next_sibling;
        if (!child && node && tree->parents.count >= MAX_NODES)
            break;
        node = child ? child : add_node(tree, links, node, functions[count]);
    }
    tree->samples.items[node] += weight;
}

static bool matters(const struct profile *profile, const struct profile_function *function)
{
    for (size_t side = 0; side < function->side_count; side++) {
        const struct function_side *own = &function->sides[side];
        if (own->skips || own->breaks || own->stops ||
            numbers_sum(&own->samples) > 1e-3 * numbers_sum(&profile->sides[side].samples) ||
            fabs((double)own->instructions - (double)function->sides[0].instructions) >
                1e-5 * (double)profile->sides[0].instructions)
            return true;
    }
    return false;
}

void periods_add(struct periods *periods, uint64_t period)
{
    periods->sum += (double)period;
    periods->squares += (double)period * (double)period;
}

/* Returns the period that gives Kish's effective sample size. Equal periods give that period. */
static double unit_of(const struct periods *periods)
{
    return periods->sum > 0 ? round(periods->squares / periods->sum) : 1;
}

static void scale_list(struct numbers *list, double unit)
{
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = round(1000 * list->items[i] / unit) / 1000;
}

static void scale_count(uint64_t *count, double unit)
{
    *count = (uint64_t)round((double)*count / unit);
}

static void scale(struct profile *profile, double of_stacks, double of_functions)
{
    for (size_t i = 0; i < profile->side_count; i++) {
        struct profile_side *side = &profile->sides[i];
        scale_list(&side->samples, of_functions);
        scale_count(&side->rebuilt_samples, of_functions);
        scale_list(&side->needs, of_stacks);
        for (struct unwound *by = side->by; by < side->by + UNWINDER_KINDS; by++) {
            scale_list(&by->stacks, of_stacks);
            scale_list(&by->tree.samples, of_stacks);
            scale_count(&by->with_main, of_stacks);
        }
    }
    for (size_t f = 0; f < profile->function_count; f++)
        for (size_t i = 0; i < profile->functions[f].side_count; i++) {
            struct function_side *own = &profile->functions[f].sides[i];
            scale_list(&own->samples, of_functions);
            scale_count(&own->skips, of_stacks);
            scale_count(&own->breaks, of_stacks);
            scale_count(&own->stops, of_stacks);
        }
}

void profile_builder_finish(struct profile_builder *builder)
{
    scale(&builder->profile, unit_of(&builder->of_stacks), unit_of(&builder->of_functions));
    for (size_t i = 0; i < builder->profile.function_count; i++) {
        struct profile_function *function = &builder->profile.functions[i];
        if (matters(&builder->profile, function))
            continue;
        while (function->side_count)
            numbers_release(&function->sides[--function->side_count].samples);
    }
}

void profile_builder_release(struct profile_builder *builder)
{
    index_release(&builder->places);
    for (size_t side = 0; side < MAX_SIDES; side++)
        for (size_t unwinder = 0; unwinder < UNWINDER_KINDS; unwinder++)
            free(builder->links[side][unwinder]);
    profile_release(&builder->profile);
}
