#include "harness/profile/profile_builder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"

enum { MAX_NODES = 200000 };

static char *key_of(const char *object, const char *name)
{
    return xasprintf("%s\n%s", name, object);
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

static void periods_add(struct periods *periods, uint64_t period)
{
    periods->sum += (double)period;
    periods->squares += (double)period * (double)period;
}

size_t side_counter_name(const struct side_counter *counter, const char *path, const char *mangled)
{
    bool rebuilt;
    AUTO_FREE char *object =
        counter->builder->name_file(counter->builder->context, counter->side, path, &rebuilt);
    AUTO_FREE char *name = symbol_display_name(mangled);
    return profile_builder_function(counter->builder, object, name, rebuilt);
}

static size_t function_at(const struct side_counter *counter, const struct site *site)
{
    if (!site->object)
        return profile_builder_function(counter->builder, "[unknown]", "[unknown]", false);
    struct symbol *symbol = site->symbol;
    if (symbol->tag)
        return symbol->tag - 1;
    const char *file = path_base(site->object->path);
    AUTO_FREE char *nameless = symbol->range.end
                                   ? xasprintf("%s+0x%" PRIx64, file, symbol->range.start)
                                   : xasprintf(*file == '[' ? "%s" : "[%s]", file);
    size_t function =
        side_counter_name(counter, site->object->path, symbol->name ? symbol->name : nameless);
    symbol->tag = function + 1;
    struct function_side *own = profile_builder_entry(counter->builder, function, counter->side);
    if (!own->bytes && !(symbol->name && strstr(symbol->name, ".cold"))) {
        own->bytes = symbol->range.end - symbol->range.start;
        own->frame = site_frame_use(site).class;
    }
    return function;
}

void side_counter_describe(const struct side_counter *counter, const char *path)
{
    struct object *object = object_new(path, OBJECT_FILE, path);
    object_load(object);
    bool rebuilt;
    AUTO_FREE char *built =
        counter->builder->name_file(counter->builder->context, counter->side, path, &rebuilt);
    for (size_t i = 0; rebuilt && i < object->symbols.count; i++) {
        struct symbol *symbol = &object->symbols.items[i];
        AUTO_FREE char *name = symbol->name ? symbol_display_name(symbol->name) : NULL;
        AUTO_FREE char *key = name ? key_of(built, name) : NULL;
        if (key && index_get(&counter->builder->places, key) != NOT_INDEXED)
            function_at(counter, &(struct site){object, symbol, 0});
    }
    object_free(object);
}

static struct function_side *entry_at(const struct side_counter *counter, const struct site *site)
{
    return profile_builder_entry(counter->builder, function_at(counter, site), counter->side);
}

static void add_to_tree(struct side_counter *counter, size_t unwinder, uint64_t period)
{
    const struct backtrace *trace = &counter->judged->traces[unwinder];
    size_t functions[MAX_FRAMES + 1], count = backtrace_depth(trace);
    for (size_t i = 0; i < count; i++)
        functions[i] = function_at(counter, &trace->sites[i]);
    if (trace->beyond)
        functions[count++] =
            profile_builder_function(counter->builder, "[unknown]", trace->beyond, false);
    if (trace->goal != SIZE_MAX && site_is_main(&trace->sites[trace->goal]))
        counter->builder->profile.sides[counter->side].by[unwinder].with_main += period;
    profile_builder_add_stack(counter->builder, counter->side, unwinder, functions, count,
                              (double)period);
}

static void count_judgement(struct side_counter *counter, size_t unwinder, uint64_t period)
{
    struct judgement judgement = counter->judged->judgements[unwinder];
    struct unwound *by = &counter->builder->profile.sides[counter->side].by[unwinder];
    *numbers_slot(&by->stacks, counter->pair * STACK_CLASSES + judgement.class) += (double)period;
    by->walks++;
    by->walk_s += counter->judged->traces[unwinder].seconds;
    const struct site *at_fault =
        &counter->judged->traces[UNWINDER_REFERENCE].sites[judgement.frame];
    if (judgement.class == STACK_SKIPPED && unwinder == UNWINDER_FRAMES)
        entry_at(counter, at_fault)->skips += period;
    else if (judgement.class == STACK_BROKEN && unwinder == UNWINDER_FRAMES)
        entry_at(counter, at_fault)->breaks += period;
    else if (judgement.class == STACK_BROKEN)
        entry_at(counter, at_fault)->stops += period;
}

static bool keeps_stacks(const struct side_counter *counter)
{
    const struct sampling_cost *cost = counter->cost;
    return cost &&
           cost + 1 == counter->builder->profile.costs + counter->builder->profile.cost_count;
}

static void count_stack(void *context, struct process *process, const struct perf_record *sample)
{
    struct side_counter *counter = context;
    counter->cost->samples++;
    counter->cost->bytes += sample->size;
    if (!counter->cost->stack_bytes)
        return;
    struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE];
    if (keeps_stacks(counter))
        judge_sample(counter->judged, process, counter->sampling, sample);
    else
        unwinder_walk(UNWINDER_REFERENCE, truth, process, counter->sampling, sample);
    counter->cost->unwind_s += truth->seconds;
    counter->cost->truncated += truth->truncated;
    if (!keeps_stacks(counter))
        return;
    periods_add(&counter->builder->of_stacks, sample->period);
    if (truth->goal != SIZE_MAX)
        *numbers_slot(&counter->builder->profile.sides[counter->side].needs,
                      truth->needed_bytes ? (truth->needed_bytes - 1) / NEED_STEP : 0) +=
            (double)sample->period;
    for (size_t unwinder = 0; unwinder < UNWINDER_KINDS; unwinder++) {
        add_to_tree(counter, unwinder, sample->period);
        count_judgement(counter, unwinder, sample->period);
    }
}

static void count_function(void *context, struct process *process, const struct perf_record *sample)
{
    struct side_counter *counter = context;
    struct site site = process_locate(process, sample->ip);
    size_t function = function_at(counter, &site);
    struct profile *profile = &counter->builder->profile;
    periods_add(&counter->builder->of_functions, sample->period);
    *numbers_slot(&profile_builder_entry(counter->builder, function, counter->side)->samples,
                  counter->pair) += (double)sample->period;
    *numbers_slot(&profile->sides[counter->side].samples, counter->pair) += (double)sample->period;
    if (profile->functions[function].rebuilt)
        profile->sides[counter->side].rebuilt_samples += sample->period;
}

static void count_tables(struct side_counter *counter)
{
    struct profile *profile = &counter->builder->profile;
    uint64_t bytes[UNWINDER_KINDS] = {0};
    spaces_close_unwinders(&counter->sink.spaces);
    for (size_t i = 0; i < counter->sink.spaces.object_count; i++) {
        const struct object *object = counter->sink.spaces.objects[i];
        for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
            if (unwinders[kind]->table_bytes)
                bytes[kind] += unwinders[kind]->table_bytes(object);
        if (object->sframe.refusal)
            notes_add(&profile->refusals, note_with(note_copy(object->sframe.refusal), "path", "%s",
                                                    path_base(object->path)));
    }
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        struct unwound *by = &profile->sides[counter->side].by[kind];
        by->table_bytes = MAX(by->table_bytes, bytes[kind]);
        by->heap_bytes = MAX(by->heap_bytes, counter->heap_bytes[kind]);
    }
}

struct sample_sink *side_counter_start(struct side_counter *counter,
                                       const struct sampling *sampling, const struct view *view)
{
    counter->sampling = sampling;
    counter->judged = counter->cost ? xcalloc(1, sizeof(*counter->judged)) : NULL;
    counter->sink = (struct sample_sink){
        counter->cost ? count_stack : count_function, counter,
        .spaces = {view, .heap_bytes = keeps_stacks(counter) ? counter->heap_bytes : NULL}};
    return &counter->sink;
}

void side_counter_finish(struct side_counter *counter)
{
    if (counter->cost)
        counter->cost->lost += counter->sink.lost;
    if (keeps_stacks(counter))
        count_tables(counter);
    spaces_release(&counter->sink.spaces);
    free(counter->judged);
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
