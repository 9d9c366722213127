#include "harness/audit/stack_counter.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/audit/blame.h"
#include "harness/profile/judge.h"

enum { SLICE_NS = 500000000, MAX_OPEN_MODULES = 4096 };

static size_t object_number(struct stack_counter *counter, struct object *object)
{
    if (!object && !counter->nowhere)
        counter->nowhere = object_new("[unknown]", OBJECT_UNREADABLE, NULL);
    object = object ? object : counter->nowhere;
    if (!object->tag) {
        *ARRAY_PUSH(counter->objects, counter->object_count) = object;
        object->tag = counter->object_count;
    }
    return object->tag - 1;
}

/* Valid until the next call. */
static struct met_function *function_at(struct stack_counter *counter, const struct site *site)
{
    if (!site->symbol->tag) {
        ARRAY_PUSH(counter->functions, counter->function_count)->use =
            census_examine(&site->object->image, &site->object->unwind, &site->symbol->range);
        site->symbol->tag = counter->function_count;
    }
    return &counter->functions[site->symbol->tag - 1];
}

/* A function may save the register on some paths only, and a cold part has no class of its own. */
static enum frame_class frame_at(struct stack_counter *counter, const struct site *site)
{
    const struct arch *arch = counter->sampling->arch;
    enum frame_class class = function_at(counter, site)->use.class;
    struct unwind_row row;
    if (class == FRAME_PRESENT || class == FRAME_NEEDLESS ||
        !unwind_covers(&site->object->unwind, site->address) ||
        !unwind_row_at(&site->object->unwind, &row, site->address, arch->frame_register))
        return class;
    if (row.signal || row.frame.base == BASE_SAME)
        return FRAME_NEEDLESS;
    return class == FRAME_UNKNOWN && row.cfa.base == arch->frame_register ? FRAME_PRESENT
                                                                          : FRAME_REUSED;
}

/* Keeps @set sorted. */
static void add_to_set(struct numbers *set, size_t number)
{
    size_t at = 0;
    while (at < set->count && set->items[at] < (double)number)
        at++;
    if (at < set->count && set->items[at] == (double)number)
        return;
    numbers_add(set, 0);
    for (size_t i = set->count - 1; i > at; i--)
        set->items[i] = set->items[i - 1];
    set->items[at] = (double)number;
}

static struct walk_end end_of_truth(struct stack_counter *counter, const struct process *process,
                                    const struct perf_record *sample)
{
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE];
    if (truth->goal != SIZE_MAX || truth->truncated || truth->at_gap)
        return (struct walk_end){.ending =
                                     truth->goal == SIZE_MAX ? ENDING_TRUNCATED : ENDING_WHOLE};
    struct object *last = truth->count ? truth->sites[truth->count - 1].object
                                       : process_locate(process, sample->ip).object;
    bool was_seen = truth->count && (last->image.elf || last->kind == OBJECT_GENERATED);
    return (struct walk_end){was_seen ? ENDING_BROKEN : ENDING_UNCHECKED,
                             object_number(counter, last)};
}

/* In a stripped glibc, the function that calls main has no name, and comes just before this one. */
static bool calls_main(const struct site *site)
{
    const struct symbol *own = site->symbol, *first = site->object->symbols.items;
    for (size_t i = 0;
         own->range.end && i < 2 && (size_t)(own - first) + i < site->object->symbols.count; i++)
        if (own[i].name && text_starts_with(own[i].name, "__libc_start_main"))
            return true;
    return false;
}

static bool reaches_start(struct stack_counter *counter, const struct backtrace *walk)
{
    for (size_t i = 1; i < walk->count; i++)
        if (i == walk->goal || function_at(counter, &walk->sites[i])->starts ||
            calls_main(&walk->sites[i]))
            return true;
    return false;
}

static void blame(struct stack_counter *counter, struct stack_group *group,
                  struct judgement judgement)
{
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE];
    enum frame_class frames[MAX_FRAMES];
    size_t count = truth->goal == SIZE_MAX ? truth->count : truth->goal + 1;
    for (size_t i = 0; i < count; i++)
        frames[i] = frame_at(counter, &truth->sites[i]);
    /* It has saved the register, and not yet used it. A caller that seems so has more likely loaded
     * the same pointer. */
    if (count && frames[0] == FRAME_REUSED && truth->keeps_register)
        frames[0] = FRAME_NEEDLESS;
    AUTO(numbers) places = {0};
    blame_frames(&places, frames, count, truth->goal, judgement.frame);
    bool is_cut = group->ends[UNWINDER_REFERENCE].ending == ENDING_TRUNCATED;
    group->hopeless =
        !places.count || (is_cut ? count : truth->goal) >= counter->sampling->chain_cap;
    /* What was not copied is taken to lie in the outermost file that was seen. */
    if (is_cut && places.count && frames[count - 1] != FRAME_PRESENT)
        add_to_set(&group->lacking, object_number(counter, truth->sites[count - 1].object));
    for (size_t i = 0; i < places.count; i++) {
        const struct site *site = &truth->sites[(size_t)places.items[i]];
        add_to_set(&group->lacking, object_number(counter, site->object));
        group->hopeless |= function_at(counter, site)->use.handwritten;
    }
    size_t first = places.count ? (size_t)places.items[0] : judgement.frame;
    if (places.count || judgement.class == STACK_BROKEN)
        group->ends[UNWINDER_FRAMES] =
            (struct walk_end){ENDING_BROKEN, object_number(counter, truth->sites[first].object)};
}

/* A leaf without a stack hides its caller under any flag, and is not charged. */
static void find_hiding(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE];
    for (size_t i = 0; i < truth->goal; i++) {
        struct frame_use use = function_at(counter, &truth->sites[i])->use;
        if (use.bare || use.class == FRAME_REUSED)
            add_to_set(&group->hiding, object_number(counter, truth->sites[i].object));
    }
}

/* Without the truth, a walk is still broken if it ends where no stack starts: in generated code, or
 * at once in a library that cannot be read. */
static bool ends_midway(const struct backtrace *walk, const struct backtrace *truth)
{
    const struct object *last = walk->count ? walk->sites[walk->count - 1].object : NULL;
    if (!last || last->kind == OBJECT_GENERATED)
        return last;
    const char *name = path_base(last->path);
    return !last->image.elf && walk->count <= truth->count && text_fits("*.so?(.*)", name) &&
           !text_fits("@(libc|ld)[-.]*", name);
}

/* Where DWARF stops, as in a JIT's code, frame pointers may still lead all the way. */
static enum stack_class follow_frames(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *walk = &counter->traces[UNWINDER_FRAMES];
    struct judgement judgement = judge_trace(walk, &counter->traces[UNWINDER_REFERENCE]);
    struct walk_end *end = &group->ends[UNWINDER_FRAMES], known = group->ends[UNWINDER_REFERENCE];
    if (judgement.class == STACK_SKIPPED)
        find_hiding(counter, group);
    if (judgement.class == STACK_UNJUDGED && reaches_start(counter, walk))
        judgement.class = STACK_SKIPPED;
    *end =
        (struct walk_end){.ending = judgement.class == STACK_CAPPED ? ENDING_CAPPED : ENDING_WHOLE};
    if (judgement.class == STACK_UNJUDGED)
        *end = (struct walk_end){
            known.ending == ENDING_TRUNCATED ? ENDING_TRUNCATED : ENDING_UNCHECKED, known.object};
    if (judgement.class == STACK_UNJUDGED &&
        ends_midway(walk, &counter->traces[UNWINDER_REFERENCE]))
        *end = (struct walk_end){ENDING_BROKEN,
                                 object_number(counter, walk->sites[walk->count - 1].object)};
    if (judgement.class == STACK_BROKEN ||
        (judgement.class == STACK_UNJUDGED && known.ending != ENDING_WHOLE))
        blame(counter, group, judgement);
    return judgement.class;
}

static enum stack_class follow_tables(struct stack_counter *counter, struct stack_group *group,
                                      size_t kind)
{
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE];
    struct judgement judgement = judge_trace(&counter->traces[kind], truth);
    if (judgement.class == STACK_UNJUDGED)
        group->ends[kind] = group->ends[UNWINDER_REFERENCE];
    else if (judgement.class == STACK_BROKEN)
        group->ends[kind] = (struct walk_end){
            ENDING_BROKEN, object_number(counter, truth->sites[judgement.frame].object)};
    return judgement.class;
}

static void list_objects(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE], *best = truth;
    if (truth->goal == SIZE_MAX) {
        if (group->ends[UNWINDER_FRAMES].ending == ENDING_WHOLE)
            best = &counter->traces[UNWINDER_FRAMES];
        if (group->ends[UNWINDER_REFERENCE].ending != ENDING_TRUNCATED)
            add_to_set(&group->through, group->ends[UNWINDER_REFERENCE].object);
    }
    for (size_t i = 0; i < best->count && i <= best->goal; i++)
        add_to_set(&group->through, object_number(counter, best->sites[i].object));
}

/* Takes @group over. */
static void add_group(struct stack_counter *counter, struct stack_group *group)
{
    struct stacks *stacks = counter->stacks;
    AUTO(strbuf) key = {0};
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        strbuf_printf(&key, "%d.%zu ", group->ends[kind].ending, group->ends[kind].object);
    const struct numbers *sets[] = {&group->through, &group->lacking, &group->hiding};
    for (size_t set = 0; set < COUNT_OF(sets); set++)
        for (size_t i = 0; i < sets[set]->count; i++)
            strbuf_printf(&key, "%zu:%zu ", set, (size_t)sets[set]->items[i]);
    strbuf_putc(&key, group->hopeless ? '!' : '.');
    size_t place = index_get(&counter->groups, key.data);
    if (place == NOT_INDEXED) {
        index_set(&counter->groups, key.data, stacks->group_count);
        *ARRAY_PUSH(stacks->groups, stacks->group_count) = *group;
        return;
    }
    stacks->groups[place].weight += group->weight;
    stack_group_release(group);
}

/* libdwfl opens each of a process's files anew. */
static void make_room(struct stack_counter *counter, const struct process *process)
{
    struct spaces *spaces = &counter->spaces;
    size_t open = process->count;
    if (process->unwinding[UNWINDER_REFERENCE])
        return;
    for (size_t i = 0; i < spaces->process_count; i++)
        open += spaces->processes[i].unwinding[UNWINDER_REFERENCE] ? spaces->processes[i].count : 0;
    if (open > MAX_OPEN_MODULES || open + 2 * spaces->object_count > counter->spare_files)
        for (size_t i = 0; i < spaces->process_count; i++)
            unwinders_forget(&spaces->processes[i]);
}

static void count_sample(struct stack_counter *counter, struct process *process,
                         const struct perf_record *sample)
{
    struct stacks *stacks = counter->stacks;
    if (!stacks->samples++) {
        counter->traces = xcalloc(UNWINDER_KINDS, sizeof(*counter->traces));
        counter->first_ns = sample->time_ns;
    }
    make_room(counter, process);
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        unwinder_walk(kind, &counter->traces[kind], process, counter->sampling, sample);
    const struct backtrace *truth = &counter->traces[UNWINDER_REFERENCE];
    for (size_t i = truth->count; i-- > 0 && i > truth->goal;)
        function_at(counter, &truth->sites[i])->starts |= truth->sites[i].symbol->range.end > 0;
    struct stack_group group = {.weight = (double)sample->period};
    group.ends[UNWINDER_REFERENCE] = end_of_truth(counter, process, sample);
    size_t slice = (MAX(sample->time_ns, counter->first_ns) - counter->first_ns) / SLICE_NS;
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        enum stack_class class = unwinder_of(kind)->depends_on_frames
                                     ? follow_frames(counter, &group)
                                     : follow_tables(counter, &group, kind);
        *numbers_slot(&stacks->slices[kind], slice * STACK_CLASSES + class) += group.weight;
    }
    stacks->squared_weights += group.weight * group.weight;
    list_objects(counter, &group);
    add_group(counter, &group);
}

void stack_counter_handle(void *context, const struct perf_record *record)
{
    struct stack_counter *counter = context;
    /* All processes outside our namespace of PIDs have the number 0, so none can be followed. */
    if (record->pid == counter->own_pid || (!record->pid && record->kind != RECORD_SAMPLE))
        return;
    if (record->kind != RECORD_SAMPLE) {
        spaces_follow(&counter->spaces, record);
        return;
    }
    struct process *process = spaces_process(&counter->spaces, record->pid);
    if (process->hidden) {
        AUTO_FREE char *key = xasprintf("%u", process->pid);
        counter->stacks->hidden_processes += index_set(&counter->hidden, key, 0) == NOT_INDEXED;
    }
    count_sample(counter, process, record);
}

static bool flag_changes(const struct object *object)
{
    AUTO(census) census = {0};
    struct census_signs signs;
    census_count(&census, &signs, &object->image);
    return frames_flag_changes(&census, &signs);
}

void stack_counter_finish(struct stack_counter *counter)
{
    struct stacks *stacks = counter->stacks;
    AUTO(numbers) lacking = {0};
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++) {
        for (size_t i = 0; i < g->lacking.count; i++)
            ++*numbers_slot(&lacking, (size_t)g->lacking.items[i]);
        for (size_t i = 0; i < g->hiding.count; i++)
            ++*numbers_slot(&lacking, (size_t)g->hiding.items[i]);
    }
    for (size_t i = 0; i < counter->object_count; i++) {
        const struct object *object = counter->objects[i];
        bool was_read = object->image.elf != NULL;
        *ARRAY_PUSH(stacks->objects, stacks->object_count) = (struct stack_object){
            .path = xstrdup(object->path),
            .kind = object->kind == OBJECT_FILE && !was_read ? OBJECT_UNREADABLE : object->kind,
            .was_read = was_read,
            .flag_changes = was_read && numbers_at(&lacking, i) > 0 && flag_changes(object),
            .sframe_refusal = note_copy(object->sframe.refusal)};
    }
}

void stack_counter_release(struct stack_counter *counter)
{
    spaces_release(&counter->spaces);
    if (counter->nowhere)
        object_free(counter->nowhere);
    index_release(&counter->groups);
    index_release(&counter->hidden);
    free(counter->traces);
    free(counter->objects);
    free(counter->functions);
}
