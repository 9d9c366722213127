#include "harness/profile/spaces.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/process/process.h"
#include "harness/profile/unwinder.h"
#include "harness/profile/whereabouts.h"

static struct object *object_for(struct spaces *spaces, const struct perf_record *mapping)
{
    AUTO(whereabouts)
    found = spaces->strangers ? whereabouts_anywhere(mapping)
                              : whereabouts_in_view(mapping, spaces->view);
    AUTO_FREE char *key = xasprintf("%d %" PRIu64 " %s", found.kind, found.inode, found.path);
    size_t place = index_get(&spaces->places, key);
    if (place != NOT_INDEXED)
        return spaces->objects[place];
    index_set(&spaces->places, key, spaces->object_count);
    struct object *object = *ARRAY_PUSH(spaces->objects, spaces->object_count) =
        object_new(found.path, found.kind, found.file);
    if (!spaces->strangers)
        object_load(object);
    return object;
}

static void process_reset(struct process *process)
{
    unwinders_forget(process);
    free(process->mappings);
    *process = (struct process){.pid = process->pid, .threads = 1};
}

static void add_mapping(struct spaces *spaces, struct process *process,
                        const struct perf_record *record)
{
    struct object *object = object_for(spaces, record);
    struct mapping added = {{record->start, record->start + record->length},
                            record->start - image_code_address(&object->image, record->offset),
                            object};
    size_t kept = 0;
    for (size_t i = 0; i < process->count; i++)
        if (process->mappings[i].range.start < added.range.start ||
            process->mappings[i].range.end > added.range.end)
            process->mappings[kept++] = process->mappings[i];
    process->count = kept;
    *ARRAY_PUSH(process->mappings, process->count) = added;
    unwinders_forget(process);
}

static void catch_up(struct spaces *spaces, struct process *process)
{
    AUTO(code_maps) maps = process_all_code_maps((pid_t)process->pid);
    for (const struct code_map *map = maps.items; map < maps.items + maps.count; map++)
        add_mapping(spaces, process,
                    &(struct perf_record){.pid = process->pid,
                                          .start = map->start,
                                          .length = map->end - map->start,
                                          .offset = map->offset,
                                          .inode = map->inode,
                                          .path = map->path});
    pid_t threads = process_status((pid_t)process->pid, "Threads");
    process->threads = threads > 0 ? (size_t)threads : 1;
    process->hidden = maps.refused;
}

static struct process *find_process(struct spaces *spaces, uint32_t pid, bool is_old)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        if (spaces->processes[i].pid == pid)
            return &spaces->processes[i];
    struct process *process = ARRAY_PUSH(spaces->processes, spaces->process_count);
    *process = (struct process){.pid = pid, .threads = 1, .heap_bytes = spaces->heap_bytes};
    if (is_old && spaces->strangers)
        catch_up(spaces, process);
    return process;
}

struct process *spaces_process(struct spaces *spaces, uint32_t pid)
{
    return find_process(spaces, pid, true);
}

void spaces_follow(struct spaces *spaces, const struct perf_record *record)
{
    if (record->kind < RECORD_MAP || record->kind > RECORD_EXIT)
        return;
    struct process parent =
        record->kind == RECORD_FORK ? *spaces_process(spaces, record->parent) : (struct process){0};
    struct process *process = find_process(spaces, record->pid, record->kind == RECORD_MAP);
    if (record->kind == RECORD_MAP) {
        add_mapping(spaces, process, record);
    } else if (record->kind == RECORD_FORK && record->parent == record->pid) {
        process->threads++;
    } else if (record->kind == RECORD_FORK || record->kind == RECORD_EXEC) {
        struct process fresh = {.pid = record->pid,
                                .threads = 1,
                                .hidden = parent.hidden,
                                .heap_bytes = spaces->heap_bytes};
        for (size_t i = 0; i < parent.count; i++)
            *ARRAY_PUSH(fresh.mappings, fresh.count) = parent.mappings[i];
        process_reset(process);
        *process = fresh;
    } else if (record->kind == RECORD_EXIT && !--process->threads) {
        process_reset(process);
        *process = spaces->processes[--spaces->process_count];
    }
}

struct site process_locate(const struct process *process, uint64_t address)
{
    for (size_t i = process->count; i-- > 0;) {
        const struct mapping *mapping = &process->mappings[i];
        if (address >= mapping->range.start && address < mapping->range.end) {
            object_load(mapping->object);
            struct symbol *symbol =
                symbols_find(&mapping->object->symbols, address - mapping->bias);
            return (struct site){mapping->object, symbol ? symbol : &mapping->object->rest,
                                 address - mapping->bias};
        }
    }
    return (struct site){0};
}

bool site_is_main(const struct site *site)
{
    return site->object && text_equal(site->symbol->name, "main");
}

void spaces_release(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        process_reset(&spaces->processes[i]);
    for (size_t i = 0; i < spaces->object_count; i++)
        object_free(spaces->objects[i]);
    index_release(&spaces->places);
    free(spaces->processes);
    free(spaces->objects);
    *spaces = (struct spaces){0};
}
