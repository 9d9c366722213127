#include "harness/profile/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "harness/inspect/census.h"
#include "harness/profile/judge.h"

size_t watch_name(const struct watch *watch, const char *path, const char *mangled)
{
    bool rebuilt;
    AUTO_FREE char *object =
        watch->builder->name_file(watch->builder->context, watch->index, path, &rebuilt);
    AUTO_FREE char *name = symbol_display_name(mangled);
    return profile_builder_function(watch->builder, object, name, rebuilt);
}

static size_t function_at(const struct watch *watch, const struct site *site)
{
    if (!site->object)
        return profile_builder_function(watch->builder, "[unknown]", "[unknown]", false);
    struct symbol *symbol = site->symbol;
    if (symbol->tag)
        return symbol->tag - 1;
    const char *file = path_base(site->object->path);
    AUTO_FREE char *nameless = symbol->range.end
                                   ? xasprintf("%s+0x%" PRIx64, file, symbol->range.start)
                                   : xasprintf(*file == '[' ? "%s" : "[%s]", file);
    size_t function = watch_name(watch, site->object->path, symbol->name ? symbol->name : nameless);
    symbol->tag = function + 1;
    struct function_side *own = profile_builder_entry(watch->builder, function, watch->index);
    if (!own->bytes && !(symbol->name && strstr(symbol->name, ".cold"))) {
        own->bytes = symbol->range.end - symbol->range.start;
        own->frame = census_classify(&site->object->image, &site->object->unwind, &symbol->range);
    }
    return function;
}

void watch_describe(struct watch *watch, const char *path)
{
    spaces_follow(&watch->spaces, &(struct perf_record){.kind = RECORD_MAP, .path = path});
    struct object *object = watch->spaces.objects[watch->spaces.object_count - 1];
    bool rebuilt;
    AUTO_FREE char *built =
        watch->builder->name_file(watch->builder->context, watch->index, path, &rebuilt);
    for (size_t i = 0; rebuilt && i < object->symbols.count; i++) {
        struct symbol *symbol = &object->symbols.items[i];
        AUTO_FREE char *name = symbol->name ? symbol_display_name(symbol->name) : NULL;
        if (name && profile_builder_knows(watch->builder, built, name))
            function_at(watch, &(struct site){object, symbol, 0});
    }
}

static struct function_side *entry_at(const struct watch *watch, const struct site *site)
{
    return profile_builder_entry(watch->builder, function_at(watch, site), watch->index);
}

/* A chain can end at a leaf that is innocent: it only passed on what its caller had left there. */
static size_t find_breaker(const struct watch *watch, const struct backtrace *truth, size_t from)
{
    for (size_t i = from; i < truth->count; i++) {
        enum frame_class frame = entry_at(watch, &truth->sites[i])->frame;
        if (frame == FRAME_REUSED)
            return i;
        if (frame == FRAME_PRESENT && i > 0)
            break;
    }
    return from;
}

static void add_to_tree(struct watch *watch, size_t unwinder, uint64_t period)
{
    const struct backtrace *trace = &watch->traces[unwinder];
    size_t functions[MAX_FRAMES + 1],
        count = trace->goal == SIZE_MAX ? trace->count : trace->goal + 1;
    for (size_t i = 0; i < count; i++)
        functions[i] = function_at(watch, &trace->sites[i]);
    if (trace->beyond)
        functions[count++] =
            profile_builder_function(watch->builder, "[unknown]", trace->beyond, false);
    if (trace->goal != SIZE_MAX && site_is_main(&trace->sites[trace->goal]))
        watch->builder->profile.sides[watch->index].by[unwinder].with_main += period;
    profile_builder_add_stack(watch->builder, watch->index, unwinder, functions, count,
                              (double)period);
}

static void judge(struct watch *watch, size_t unwinder, uint64_t period)
{
    const struct backtrace *walk = &watch->traces[unwinder],
                           *truth = &watch->traces[UNWINDER_REFERENCE];
    struct judgement judgement = judge_trace(walk, truth);
    struct unwound *by = &watch->builder->profile.sides[watch->index].by[unwinder];
    *numbers_slot(&by->stacks, watch->pair * STACK_CLASSES + judgement.class) += (double)period;
    by->walks++;
    by->walk_s += walk->seconds;
    bool by_frames = unwinder_of(unwinder)->depends_on_frames;
    if (judgement.class == STACK_SKIPPED && by_frames)
        entry_at(watch, &truth->sites[judgement.frame])->skips += period;
    else if (judgement.class == STACK_BROKEN && by_frames)
        entry_at(watch, &truth->sites[find_breaker(watch, truth, judgement.frame)])->breaks +=
            period;
    else if (judgement.class == STACK_BROKEN)
        entry_at(watch, &truth->sites[judgement.frame])->stops += period;
}

static void count_stack(struct watch *watch, struct process *process,
                        const struct perf_record *sample)
{
    const struct sampling *sampling = &watch->sampler.sampling;
    watch->cost->samples++;
    watch->cost->bytes += sample->size;
    if (!watch->cost->stack_bytes)
        return;
    if (!watch->traces)
        watch->traces = xcalloc(UNWINDER_KINDS, sizeof(*watch->traces));
    struct backtrace *truth = &watch->traces[UNWINDER_REFERENCE];
    unwinder_walk(UNWINDER_REFERENCE, truth, process, sampling, sample);
    watch->cost->unwind_s += truth->seconds;
    watch->cost->truncated += truth->truncated;
    if (!watch->judges)
        return;
    periods_add(&watch->builder->of_stacks, sample->period);
    if (truth->goal != SIZE_MAX)
        *numbers_slot(&watch->builder->profile.sides[watch->index].needs,
                      truth->needed_bytes ? (truth->needed_bytes - 1) / NEED_STEP : 0) +=
            (double)sample->period;
    for (size_t unwinder = 0; unwinder < UNWINDER_KINDS; unwinder++) {
        if (unwinder != UNWINDER_REFERENCE)
            unwinder_walk(unwinder, &watch->traces[unwinder], process, sampling, sample);
        add_to_tree(watch, unwinder, sample->period);
        judge(watch, unwinder, sample->period);
    }
}

static void count_function(struct watch *watch, const struct process *process,
                           const struct perf_record *sample)
{
    struct site site = process_locate(process, sample->ip);
    size_t function = function_at(watch, &site);
    struct profile *profile = &watch->builder->profile;
    periods_add(&watch->builder->of_functions, sample->period);
    *numbers_slot(&profile_builder_entry(watch->builder, function, watch->index)->samples,
                  watch->pair) += (double)sample->period;
    *numbers_slot(&profile->sides[watch->index].samples, watch->pair) += (double)sample->period;
    if (profile->functions[function].rebuilt)
        profile->sides[watch->index].rebuilt_samples += sample->period;
}

void watch_handle(void *context, const struct perf_record *record)
{
    struct watch *watch = context;
    if (record->kind != RECORD_SAMPLE)
        spaces_follow(&watch->spaces, record);
    else if (watch->cost)
        count_stack(watch, spaces_process(&watch->spaces, record->pid), record);
    else
        count_function(watch, spaces_process(&watch->spaces, record->pid), record);
}

void watch_drain(struct watch *watch)
{
    sampler_drain(&watch->sampler, watch_handle, watch);
}

static void count_tables(struct watch *watch)
{
    struct profile *profile = &watch->builder->profile;
    uint64_t bytes[UNWINDER_KINDS] = {0};
    for (size_t i = 0; i < watch->spaces.process_count; i++)
        unwinders_forget(&watch->spaces.processes[i]);
    for (size_t i = 0; i < watch->spaces.object_count; i++) {
        const struct object *object = watch->spaces.objects[i];
        for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
            if (unwinder_of(kind)->table_bytes)
                bytes[kind] += unwinder_of(kind)->table_bytes(object);
        if (object->sframe.refusal)
            notes_add(&profile->refusals, note_with(note_copy(object->sframe.refusal), "path", "%s",
                                                    path_base(object->path)));
    }
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        struct unwound *by = &profile->sides[watch->index].by[kind];
        by->table_bytes = MAX(by->table_bytes, bytes[kind]);
        by->heap_bytes = MAX(by->heap_bytes, watch->heap_bytes[kind]);
    }
}

void watch_finish(struct watch *watch)
{
    watch_drain(watch);
    if (watch->cost)
        watch->cost->lost += sampler_lost(&watch->sampler);
    if (watch->builder && watch->judges)
        count_tables(watch);
    watch_release(watch);
}

void watch_release(struct watch *watch)
{
    sampler_release(&watch->sampler);
    spaces_release(&watch->spaces);
    free(watch->traces);
}
