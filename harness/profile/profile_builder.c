#include "harness/profile/profile_builder.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 200000 };

struct key_of_function {
    const char *object;
    const char *name;
    size_t number;
};

static int by_name(const void *left, const void *right)
{
    const struct key_of_function *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->object, b->object);
}

bool profile_builder_knows(const struct profile_builder *builder, const char *object,
                           const char *name)
{
    return tfind(&(struct key_of_function){object, name, 0}, &builder->index, by_name) != NULL;
}

size_t profile_builder_function(struct profile_builder *builder, const char *object,
                                const char *name, bool rebuilt)
{
    struct key_of_function *const *found =
        tfind(&(struct key_of_function){object, name, 0}, &builder->index, by_name);
    if (found)
        return (*found)->number;
    struct profile *profile = &builder->profile;
    struct profile_function *function = ARRAY_PUSH(profile->functions, profile->function_count);
    *function = (struct profile_function){
        .object = xstrdup(object), .name = xstrdup(name), .rebuilt = rebuilt};
    struct key_of_function *key = xcalloc(1, sizeof(*key));
    *key = (struct key_of_function){function->object, function->name, profile->function_count - 1};
    tsearch(key, &builder->index, by_name);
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

static size_t add_node(struct call_tree *tree, struct branches *branches, size_t parent,
                       size_t function)
{
    size_t node = tree->parents.count;
    numbers_add(&tree->parents, (double)parent);
    numbers_add(&tree->functions, (double)function);
    numbers_add(&tree->samples, 0);
    numbers_add(&branches->next_sibling, numbers_at(&branches->first_child, parent));
    *numbers_slot(&branches->first_child, parent) = (double)node;
    return node;
}

void profile_builder_add_stack(struct profile_builder *builder, size_t side, bool by_dwarf,
                               const size_t *functions, size_t count)
{
    struct profile_side *counts = &builder->profile.sides[side];
    struct call_tree *tree = by_dwarf ? &counts->by_dwarf : &counts->by_frames;
    struct branches *branches = &builder->branches[side][by_dwarf];
    size_t node = tree->parents.count ? 0 : add_node(tree, branches, 0, 0);
    while (count--) {
        size_t child = (size_t)numbers_at(&branches->first_child, node);
        while (child && (size_t)tree->functions.items[child] != functions[count])
            child = (size_t)branches->next_sibling.items[child];
        if (!child && node && tree->parents.count >= MAX_NODES)
            break;
        node = child ? child : add_node(tree, branches, node, functions[count]);
    }
    tree->samples.items[node]++;
}

static bool matters(const struct profile *profile, const struct profile_function *function)
{
    for (size_t side = 0; side < function->side_count; side++) {
        const struct function_side *own = &function->sides[side];
        if (own->skips || own->breaks ||
            numbers_sum(&own->samples) > 1e-3 * numbers_sum(&profile->sides[side].samples) ||
            fabs((double)own->instructions - (double)function->sides[0].instructions) >
                1e-5 * (double)profile->sides[0].instructions)
            return true;
    }
    return false;
}

void profile_builder_prune(struct profile_builder *builder)
{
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
    tdestroy(builder->index, free);
    for (size_t i = 0; i < 2 * (size_t)MAX_SIDES; i++) {
        numbers_release(&builder->branches[i / 2][i % 2].first_child);
        numbers_release(&builder->branches[i / 2][i % 2].next_sibling);
    }
    profile_release(&builder->profile);
}
