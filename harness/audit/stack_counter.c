#include "harness/audit/stack_counter.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

enum { SLICE_NS = 500000000, MAX_OPEN_MODULES = 4096 };

static size_t object_number(struct stack_counter *counter, struct object *object)
{
    object = object ? object : counter->unmapped;
    if (!object->tag) {
        *ARRAY_PUSH(counter->objects, counter->object_count) = object;
        object->tag = counter->object_count;
    }
    return object->tag - 1;
}

static struct walk_end end_of_truth(struct stack_counter *counter, const struct process *process,
                                    const struct perf_record *sample)
{
    const struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE];
    if (truth->goal != SIZE_MAX || truth->truncated || truth->at_gap)
        return (struct walk_end){.ending =
                                     truth->goal == SIZE_MAX ? ENDING_TRUNCATED : ENDING_WHOLE};
    struct object *last = truth->count ? truth->sites[truth->count - 1].object
                                       : process_locate(process, sample->ip).object;
    bool was_seen = truth->count && (last->image.elf || last->kind == OBJECT_GENERATED);
    return (struct walk_end){was_seen ? ENDING_BROKEN : ENDING_UNCHECKED,
                             object_number(counter, last)};
}

/* In a stripped glibc, the function that calls main has no name, and precedes __libc_start_main. */
static bool calls_main(const struct site *site)
{
    const struct symbol *own = site->symbol, *first = site->object->symbols.items;
    for (size_t i = 0;
         own->range.end && i < 2 && (size_t)(own - first) + i < site->object->symbols.count; i++)
        if (own[i].name && text_starts_with(own[i].name, "__libc_start_main"))
            return true;
    return false;
}

static bool reaches_start(const struct backtrace *walk)
{
    for (size_t i = 1; i < walk->count; i++)
        if (i == walk->goal || walk->sites[i].symbol->tag || calls_main(&walk->sites[i]))
            return true;
    return false;
}

static void find_lacking(struct stack_counter *counter, struct stack_group *group)
{
    const struct judged_sample *judged = counter->judged;
    const struct backtrace *truth = &judged->traces[UNWINDER_REFERENCE];
    bool is_cut = group->ends[UNWINDER_REFERENCE].ending == ENDING_TRUNCATED;
    group->unfixable = !judged->blocker_count ||
                       (is_cut ? truth->count : truth->goal) >= counter->sampling->chain_cap;
    /* What was not copied is taken to lie in the outermost file that was seen. */
    if (is_cut && judged->blocker_count &&
        judge_frame_at(&truth->sites[truth->count - 1], counter->sampling->arch) != FRAME_PRESENT)
        id_set_add(&group->lacking, object_number(counter, truth->sites[truth->count - 1].object));
    for (size_t i = 0; i < judged->blocker_count; i++) {
        const struct site *site = &truth->sites[judged->blockers[i]];
        id_set_add(&group->lacking, object_number(counter, site->object));
        group->unfixable |= site_frame_use(site).handwritten;
    }
    struct judgement judgement = judged->judgements[UNWINDER_FRAMES];
    if (judged->blocker_count || judgement.class == STACK_BROKEN)
        group->ends[UNWINDER_FRAMES] = (struct walk_end){
            ENDING_BROKEN, object_number(counter, truth->sites[judgement.frame].object)};
}

/* A leaf without a stack hides its caller under any flag, and is not charged. */
static void find_hiding(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE];
    for (size_t i = 0; i < truth->goal; i++) {
        struct frame_use use = site_frame_use(&truth->sites[i]);
        if (use.bare || use.class == FRAME_REUSED)
            id_set_add(&group->hiding, object_number(counter, truth->sites[i].object));
    }
}

/* Even without a true stack, a walk is broken if it ends where no stack starts: in generated code,
 * or at once in a library that cannot be read. */
static bool ends_midway(const struct backtrace *walk, const struct backtrace *truth)
{
    const struct object *last = walk->count ? walk->sites[walk->count - 1].object : NULL;
    if (!last || last->kind == OBJECT_GENERATED)
        return last;
    const char *name = path_base(last->path);
    return !last->image.elf && walk->count <= truth->count && text_fits("*.so?(.*)", name) &&
           !text_fits("@(libc|ld)[-.]*", name);
}

/* Notes in @group how the walk by frame pointers ended, and returns its class. */
static enum stack_class follow_frames(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *walk = &counter->judged->traces[UNWINDER_FRAMES];
    enum stack_class class = counter->judged->judgements[UNWINDER_FRAMES].class;
    struct walk_end *end = &group->ends[UNWINDER_FRAMES], known = group->ends[UNWINDER_REFERENCE];
    /* Where DWARF stops, as in a JIT's code, frame pointers may still lead all the way. */
    if (class == STACK_UNJUDGED && reaches_start(walk))
        return STACK_SKIPPED;
    if (class == STACK_SKIPPED)
        find_hiding(counter, group);
    else if (class == STACK_CAPPED)
        end->ending = ENDING_CAPPED;
    else if (class == STACK_UNJUDGED &&
             ends_midway(walk, &counter->judged->traces[UNWINDER_REFERENCE]))
        *end = (struct walk_end){ENDING_BROKEN,
                                 object_number(counter, walk->sites[walk->count - 1].object)};
    else if (class == STACK_UNJUDGED)
        *end = (struct walk_end){
            known.ending == ENDING_TRUNCATED ? ENDING_TRUNCATED : ENDING_UNCHECKED, known.object};
    if (class == STACK_BROKEN || (class == STACK_UNJUDGED && known.ending != ENDING_WHOLE))
        find_lacking(counter, group);
    return class;
}

static enum stack_class follow_tables(struct stack_counter *counter, struct stack_group *group,
                                      size_t kind)
{
    const struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE];
    struct judgement judgement = counter->judged->judgements[kind];
    if (judgement.class == STACK_UNJUDGED)
        group->ends[kind] = group->ends[UNWINDER_REFERENCE];
    else if (judgement.class == STACK_BROKEN)
        group->ends[kind] = (struct walk_end){
            ENDING_BROKEN, object_number(counter, truth->sites[judgement.frame].object)};
    return judgement.class;
}

static void list_objects(struct stack_counter *counter, struct stack_group *group)
{
    const struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE], *best = truth;
    if (truth->goal == SIZE_MAX) {
        if (group->ends[UNWINDER_FRAMES].ending == ENDING_WHOLE)
            best = &counter->judged->traces[UNWINDER_FRAMES];
        if (group->ends[UNWINDER_REFERENCE].ending != ENDING_TRUNCATED)
            id_set_add(&group->through, group->ends[UNWINDER_REFERENCE].object);
    }
    for (size_t i = 0; i < backtrace_depth(best); i++)
        id_set_add(&group->through, object_number(counter, best->sites[i].object));
}

/* Takes ownership of @group. */
static void add_group(struct stack_counter *counter, struct stack_group *group)
{
    struct stacks *stacks = counter->stacks;
    AUTO(strbuf) key = {0};
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        strbuf_printf(&key, "%d.%zu ", group->ends[kind].ending, group->ends[kind].object);
    const struct id_set *sets[] = {&group->through, &group->lacking, &group->hiding};
    for (size_t set = 0; set < COUNT_OF(sets); set++)
        for (size_t i = 0; i < sets[set]->count; i++)
            strbuf_printf(&key, "%zu:%zu ", set, sets[set]->items[i]);
    strbuf_putc(&key, group->unfixable ? '!' : '.');
    size_t place = index_get(&counter->groups, key.data);
    if (place == NOT_INDEXED) {
        index_set(&counter->groups, key.data, stacks->group_count);
        *ARRAY_PUSH(stacks->groups, stacks->group_count) = *group;
        return;
    }
    stacks->groups[place].weight += group->weight;
    stack_group_release(group);
}

/* Keeps enough descriptors free, since libdwfl opens each of a process's files again. */
static void make_room(struct stack_counter *counter, const struct process *process)
{
    struct spaces *spaces = &counter->sink.spaces;
    size_t open = process->count;
    if (process->unwinding[UNWINDER_REFERENCE].data)
        return;
    for (size_t i = 0; i < spaces->process_count; i++)
        open += spaces->processes[i].unwinding[UNWINDER_REFERENCE].data ? spaces->processes[i].count
                                                                        : 0;
    if (open > MAX_OPEN_MODULES || open + 2 * spaces->object_count > counter->spare_files)
        spaces_close_unwinders(spaces);
}

static void count_sample(void *context, struct process *process, const struct perf_record *sample)
{
    struct stack_counter *counter = context;
    struct stacks *stacks = counter->stacks;
    if (!stacks->samples++)
        counter->first_ns = sample->time_ns;
    if (process->hidden) {
        AUTO_FREE char *key = xasprintf("%u", process->pid);
        stacks->hidden_processes += index_set(&counter->hidden, key, 0) == NOT_INDEXED;
    }
    make_room(counter, process);
    judge_sample(counter->judged, process, counter->sampling, sample);
    const struct backtrace *truth = &counter->judged->traces[UNWINDER_REFERENCE];
    for (size_t i = backtrace_depth(truth); i < truth->count; i++)
        truth->sites[i].symbol->tag = truth->sites[i].symbol->range.end > 0;
    struct stack_group group = {.weight = (double)sample->period};
    group.ends[UNWINDER_REFERENCE] = end_of_truth(counter, process, sample);
    size_t slice = (MAX(sample->time_ns, counter->first_ns) - counter->first_ns) / SLICE_NS;
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        enum stack_class class = kind == UNWINDER_FRAMES ? follow_frames(counter, &group)
                                                         : follow_tables(counter, &group, kind);
        *numbers_slot(&stacks->slices[kind], slice * STACK_CLASSES + class) += group.weight;
    }
    stacks->squared_weights += group.weight * group.weight;
    list_objects(counter, &group);
    add_group(counter, &group);
}

struct sample_sink *stack_counter_start(struct stack_counter *counter)
{
    counter->judged = xcalloc(1, sizeof(*counter->judged));
    counter->unmapped = object_new("[unknown]", OBJECT_UNREADABLE, NULL);
    counter->sink = (struct sample_sink){count_sample, counter, .spaces.any_process = true,
                                         .ignored_pid = (uint32_t)getpid()};
    return &counter->sink;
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
    AUTO_FREE bool *lacks_frames = xcalloc(counter->object_count, sizeof(bool));
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++) {
        for (size_t i = 0; i < g->lacking.count; i++)
            lacks_frames[g->lacking.items[i]] = true;
        for (size_t i = 0; i < g->hiding.count; i++)
            lacks_frames[g->hiding.items[i]] = true;
    }
    for (size_t i = 0; i < counter->object_count; i++) {
        const struct object *object = counter->objects[i];
        bool was_read = object->image.elf != NULL;
        *ARRAY_PUSH(stacks->objects, stacks->object_count) = (struct stack_object){
            .path = xstrdup(object->path),
            .kind = object->kind == OBJECT_FILE && !was_read ? OBJECT_UNREADABLE : object->kind,
            .was_read = was_read,
            .flag_changes = was_read && lacks_frames[i] && flag_changes(object),
            .sframe_refusal = note_copy(object->sframe.refusal)};
    }
    stacks->lost = counter->sink.lost;
    spaces_release(&counter->sink.spaces);
    object_free(counter->unmapped);
    index_release(&counter->groups);
    index_release(&counter->hidden);
    free(counter->judged);
    free(counter->objects);
}
