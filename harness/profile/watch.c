#include "harness/profile/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/inspect/census.h"
#include "harness/profile/judge.h"
#include "harness/system/clock.h"

size_t watch_name(const struct watch *watch, const char *path, const char *mangled)
{
    AUTO_FREE char *built = side_name_path(watch->side, path);
    AUTO_FREE char *other = session_redact(watch->session, path);
    AUTO_FREE char *name = symbol_display_name(mangled);
    return profile_builder_function(watch->builder, built ? built : other, name, built != NULL);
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
    for (size_t i = 0; i < object->symbols.count; i++) {
        struct symbol *symbol = &object->symbols.items[i];
        AUTO_FREE char *built = side_name_path(watch->side, path);
        AUTO_FREE char *name = symbol->name && built ? symbol_display_name(symbol->name) : NULL;
        if (name && profile_builder_knows(watch->builder, built, name))
            function_at(watch, &(struct site){object, symbol, 0});
    }
}

static bool is_main(const struct site *site)
{
    return site->object && text_equal(site->symbol->name, "main");
}

/* A stack is whole at main, or at the function that libc's start-up code or a new thread calls. */
static size_t find_goal(const struct backtrace *trace)
{
    for (size_t i = trace->count; i-- > 0;)
        if (is_main(&trace->sites[i]))
            return i;
    if (!trace->complete)
        return SIZE_MAX;
    size_t goal = trace->count - 1;
    for (size_t dropped = 0; goal && dropped < 3; dropped++, goal--) {
        const struct site *site = &trace->sites[goal];
        if (dropped && !text_starts_with(path_base(site->object->path), "libc.so") &&
            !text_equal(site->symbol->name, "start_thread"))
            break;
    }
    return goal;
}

/* A chain can end at a leaf that is innocent: it only passed on what its caller had left there. */
static size_t find_breaker(const struct watch *watch, size_t from)
{
    const struct backtrace *trace = watch->trace;
    for (size_t i = from; i < trace->count; i++) {
        enum frame_class frame =
            profile_builder_entry(watch->builder, function_at(watch, &trace->sites[i]),
                                  watch->index)
                ->frame;
        if (frame == FRAME_REUSED)
            return i;
        if (frame == FRAME_PRESENT && i > 0)
            break;
    }
    return from;
}

static void add_dwarf_stack(struct watch *watch, size_t goal, size_t *functions)
{
    const struct backtrace *trace = watch->trace;
    struct profile_side *side = &watch->builder->profile.sides[watch->index];
    size_t count = goal == SIZE_MAX ? trace->count : goal + 1;
    for (size_t i = 0; i < count; i++)
        functions[i] = function_at(watch, &trace->sites[i]);
    if (goal == SIZE_MAX) {
        functions[count++] = profile_builder_function(
            watch->builder, "[unknown]", trace->truncated ? "[truncated]" : "[unknown]", false);
    } else {
        side->main_by_dwarf += is_main(&trace->sites[goal]);
        ++*numbers_slot(&side->needs,
                        trace->needed_bytes ? (trace->needed_bytes - 1) / NEED_STEP : 0);
    }
    profile_builder_add_stack(watch->builder, watch->index, true, functions, count);
}

/* Returns how many of the chain's addresses are code. */
static size_t add_chain(struct watch *watch, const struct process *process,
                        const struct perf_record *sample, size_t *functions)
{
    size_t count = 0, up_to_main = 0;
    for (; count < MIN(sample->chain_count, MAX_FRAMES); count++) {
        struct site site = process_locate(process, sample->chain[count] - (count > 0));
        if (!site.object)
            break;
        functions[count] = function_at(watch, &site);
        if (is_main(&site))
            up_to_main = count + 1;
    }
    watch->builder->profile.sides[watch->index].main_by_frames += up_to_main > 0;
    if (!count)
        functions[0] = function_at(watch, &(struct site){0});
    profile_builder_add_stack(watch->builder, watch->index, false, functions,
                              up_to_main ? up_to_main : MAX(count, 1));
    return count;
}

static void judge_sample(struct watch *watch, const struct process *process,
                         const struct perf_record *sample, size_t goal)
{
    const struct backtrace *trace = watch->trace;
    size_t functions[MAX_FRAMES + 1];
    add_dwarf_stack(watch, goal, functions);
    size_t count = add_chain(watch, process, sample, functions);
    struct judgement judgement = judge_walk(&(struct walks){
        sample->chain, count, count >= watch->depth_cap, trace->addresses, trace->count, goal});
    struct numbers *stacks = &watch->builder->profile.sides[watch->index].stacks;
    ++*numbers_slot(stacks, watch->round * STACK_CLASSES + judgement.class);
    if (judgement.class == STACK_SKIPPED)
        profile_builder_entry(watch->builder, function_at(watch, &trace->sites[judgement.frame]),
                              watch->index)
            ->skips++;
    if (judgement.class == STACK_BROKEN)
        profile_builder_entry(
            watch->builder, function_at(watch, &trace->sites[find_breaker(watch, judgement.frame)]),
            watch->index)
            ->breaks++;
}

static void count_stack(struct watch *watch, struct process *process,
                        const struct perf_record *sample)
{
    watch->cost->samples++;
    watch->cost->bytes += sample->size;
    if (!watch->cost->stack_bytes)
        return;
    if (!watch->trace)
        watch->trace = xcalloc(1, sizeof(*watch->trace));
    if (!process->unwinder)
        process->unwinder = unwinder_new(process, watch->sampler.sampling.arch);
    double start = clock_seconds();
    unwinder_walk(process->unwinder, watch->trace, process, sample);
    watch->cost->unwind_s += clock_seconds() - start;
    size_t goal = find_goal(watch->trace);
    watch->cost->truncated += watch->trace->truncated && goal == SIZE_MAX;
    if (watch->judges)
        judge_sample(watch, process, sample, goal);
}

static void count_function(struct watch *watch, const struct process *process, uint64_t address)
{
    struct site site = process_locate(process, address);
    size_t function = function_at(watch, &site);
    struct profile *profile = &watch->builder->profile;
    ++*numbers_slot(&profile_builder_entry(watch->builder, function, watch->index)->samples,
                    watch->round);
    ++*numbers_slot(&profile->sides[watch->index].samples, watch->round);
    profile->sides[watch->index].rebuilt_samples += profile->functions[function].rebuilt;
}

static void handle(void *context, const struct perf_record *record)
{
    struct watch *watch = context;
    if (record->kind != RECORD_SAMPLE)
        spaces_follow(&watch->spaces, record);
    else if (watch->cost)
        count_stack(watch, spaces_process(&watch->spaces, record->pid), record);
    else
        count_function(watch, spaces_process(&watch->spaces, record->pid), record->ip);
}

void watch_drain(struct watch *watch)
{
    sampler_drain(&watch->sampler, handle, watch);
}

void watch_release(struct watch *watch)
{
    sampler_release(&watch->sampler);
    spaces_release(&watch->spaces);
    free(watch->trace);
}
