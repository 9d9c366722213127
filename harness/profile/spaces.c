#include "harness/profile/spaces.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"

#define DELETED " (deleted)"

/* The file behind a mapping. In a process that fpab did not start, the mapping's path may name
 * another file than it does for us, or none any more. */
struct mapped_file {
    enum object_kind kind;
    char *path;     /* under which it is reported */
    uint64_t inode; /* tells it from other files of that path; may be 0 */
    char *file;     /* where we can read it, or NULL */
};

static void mapped_file_release(struct mapped_file *mapped_file)
{
    free(mapped_file->path);
    free(mapped_file->file);
}

/* Compilers at run time also map their code from shared memory, which looks like a deleted file. */
static bool find_without_file(struct mapped_file *found, const char *mapped)
{
    if (text_equal(mapped, "[vdso]"))
        *found = (struct mapped_file){OBJECT_VDSO, .path = xstrdup(mapped)};
    else if (mapped[0] != '/' || text_fits("/@(/*|memfd:*|dev/zero*|SYSV*|anon_hugepage*)", mapped))
        *found = (struct mapped_file){OBJECT_GENERATED, .path = xstrdup("[generated code]")};
    else
        return false;
    return true;
}

static struct mapped_file find_in_view(const struct perf_record *mapping, const struct view *view)
{
    struct mapped_file found = {.kind = OBJECT_FILE};
    if (!find_without_file(&found, mapping->path)) {
        found.path = view_locate(view, mapping->path);
        found.file = xstrdup(found.path);
    }
    return found;
}

/* For overlays and btrfs a mapping names another device than stat() does, and an overlay may put
 * its layer's number into the inode's high bits. */
static bool has_inode(const char *path, uint64_t inode)
{
    struct stat info;
    return stat(path, &info) == 0 && (uint32_t)info.st_ino == (uint32_t)inode;
}

/* Returns false if either path cannot be examined. */
static bool are_different(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 &&
           (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* Through /proc, a process's owner may read its program. Libraries need CAP_CHECKPOINT_RESTORE. */
static char *find_open_file(const struct perf_record *mapping, pid_t thread)
{
    AUTO_FREE char *program = xasprintf("/proc/%d/exe", thread);
    if (has_inode(program, mapping->inode))
        return xstrdup(program);
    return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, mapping->start,
                     mapping->start + mapping->length);
}

static bool has_other_mounts(pid_t thread)
{
    AUTO_FREE char *mounts = xasprintf("/proc/%d/ns/mnt", thread);
    AUTO_FREE char *root = xasprintf("/proc/%d/root", thread);
    return are_different(mounts, "/proc/self/ns/mnt") || are_different(root, "/");
}

static struct mapped_file find_through_proc(const struct perf_record *mapping)
{
    struct mapped_file found = {OBJECT_FILE, .inode = mapping->inode};
    if (find_without_file(&found, mapping->path))
        return found;
    bool deleted = text_ends_with(mapping->path, DELETED);
    found.path = xstrndup(mapping->path, strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
    pid_t thread = process_live_thread((pid_t)mapping->pid);
    AUTO_FREE char *theirs = xasprintf("/proc/%d/root%s", thread, found.path);
    /* An overlay's inodes may not agree at all, but a path that is not marked as deleted holds. */
    bool is_ours = has_inode(found.path, mapping->inode),
         is_theirs =
             has_inode(theirs, mapping->inode) || (!is_ours && !deleted && path_is_file(theirs));
    if (is_theirs ? path_is_file(found.path) && !are_different(theirs, found.path) : is_ours) {
        found.file = xstrdup(found.path);
        return found;
    }
    found.kind = is_theirs || has_other_mounts(thread) ? OBJECT_OTHER_NAMESPACE
                 : deleted                             ? OBJECT_DELETED
                                                       : OBJECT_UNREADABLE;
    found.file = is_theirs ? xstrdup(theirs) : find_open_file(mapping, thread);
    return found;
}

static struct object *object_for(struct spaces *spaces, const struct perf_record *mapping)
{
    AUTO(mapped_file)
    found = spaces->any_process ? find_through_proc(mapping) : find_in_view(mapping, spaces->view);
    AUTO_FREE char *key = xasprintf("%d %" PRIu64 " %s", found.kind, found.inode, found.path);
    size_t place = index_get(&spaces->places, key);
    if (place != NOT_INDEXED)
        return spaces->objects[place];
    index_set(&spaces->places, key, spaces->object_count);
    struct object *object = *ARRAY_PUSH(spaces->objects, spaces->object_count) =
        object_new(found.path, found.kind, found.file);
    if (!spaces->any_process)
        object_load(object);
    return object;
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void close_unwinders(struct spaces *spaces, struct process *process)
{
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        struct unwinder_state *state = &process->unwinding[kind];
        if (!state->data)
            continue;
        size_t before = spaces->heap_bytes ? heap_in_use() : 0;
        state->close(state->data);
        state->data = NULL;
        if (spaces->heap_bytes)
            spaces->heap_bytes[kind] =
                MAX(spaces->heap_bytes[kind], before - MIN(before, heap_in_use()));
    }
}

void spaces_close_unwinders(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        close_unwinders(spaces, &spaces->processes[i]);
}

static void process_reset(struct spaces *spaces, struct process *process)
{
    close_unwinders(spaces, process);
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
    close_unwinders(spaces, process);
}

static void read_mappings(struct spaces *spaces, struct process *process)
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

static struct process *find_process(struct spaces *spaces, uint32_t pid, bool may_predate_sampling)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        if (spaces->processes[i].pid == pid)
            return &spaces->processes[i];
    struct process *process = ARRAY_PUSH(spaces->processes, spaces->process_count);
    *process = (struct process){.pid = pid, .threads = 1};
    if (may_predate_sampling && spaces->any_process)
        read_mappings(spaces, process);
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
        struct process fresh = {.pid = record->pid, .threads = 1, .hidden = parent.hidden};
        fresh.execs = record->kind == RECORD_EXEC ? process->execs + 1 : parent.execs;
        for (size_t i = 0; i < parent.count; i++)
            *ARRAY_PUSH(fresh.mappings, fresh.count) = parent.mappings[i];
        process_reset(spaces, process);
        *process = fresh;
    } else if (record->kind == RECORD_EXIT && !--process->threads) {
        process_reset(spaces, process);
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

struct frame_use site_frame_use(const struct site *site)
{
    struct symbol *symbol = site->symbol;
    if (!symbol->examined)
        symbol->use = census_examine(&site->object->image, &site->object->unwind, &symbol->range);
    symbol->examined = true;
    return symbol->use;
}

bool site_is_main(const struct site *site)
{
    return site->object && text_equal(site->symbol->name, "main");
}

void spaces_release(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        process_reset(spaces, &spaces->processes[i]);
    for (size_t i = 0; i < spaces->object_count; i++)
        object_free(spaces->objects[i]);
    index_release(&spaces->places);
    free(spaces->processes);
    free(spaces->objects);
    *spaces = (struct spaces){0};
}
