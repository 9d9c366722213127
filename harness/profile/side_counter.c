#include "harness/profile/side_counter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"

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
        if (name && profile_builder_knows(counter->builder, built, name))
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
