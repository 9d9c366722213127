#include "harness/profile/spaces.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/profile/unwinder.h"

/* The kernel maps the same one into every process, so ours stands in, through a file. */
static bool open_vdso(struct image *image, struct error *err)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    AUTO_CLOSE int file = memfd_create("vdso", MFD_CLOEXEC);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    return header &&
           fd_write_all(file, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) &&
           image_open(image, path, err);
}

static struct object *object_for(struct spaces *spaces, const char *mapped)
{
    AUTO_FREE char *path = text_starts_with(mapped, "//") ? xstrdup("[generated code]")
                                                          : view_locate(spaces->view, mapped);
    for (size_t i = 0; i < spaces->object_count; i++)
        if (text_equal(spaces->objects[i]->path, path))
            return spaces->objects[i];
    struct object *object = *ARRAY_PUSH(spaces->objects, spaces->object_count) =
        xcalloc(1, sizeof(*object));
    *object =
        (struct object){.path = xstrdup(path), .image = IMAGE_INIT, .symbols.debug = IMAGE_INIT};
    struct error ignored;
    if (text_equal(path, "[vdso]") ? open_vdso(&object->image, &ignored)
                                   : path[0] == '/' && image_open(&object->image, path, &ignored)) {
        unwind_init(&object->unwind, &object->image);
        symbols_init(&object->symbols, &object->image, &object->unwind);
    } else {
        image_release(&object->image);
    }
    return object;
}

struct process *spaces_process(struct spaces *spaces, uint32_t pid)
{
    for (size_t i = 0; i < spaces->process_count; i++)
        if (spaces->processes[i].pid == pid)
            return &spaces->processes[i];
    struct process *process = ARRAY_PUSH(spaces->processes, spaces->process_count);
    *process = (struct process){.pid = pid, .threads = 1};
    return process;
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
    struct object *object = object_for(spaces, record->path);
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

void spaces_follow(struct spaces *spaces, const struct perf_record *record)
{
    if (record->kind == RECORD_OTHER || record->kind == RECORD_LOST)
        return;
    struct process parent =
        record->kind == RECORD_FORK ? *spaces_process(spaces, record->parent) : (struct process){0};
    struct process *process = spaces_process(spaces, record->pid);
    if (record->kind == RECORD_MAP) {
        add_mapping(spaces, process, record);
    } else if (record->kind == RECORD_FORK && record->parent == record->pid) {
        process->threads++;
    } else if (record->kind == RECORD_FORK || record->kind == RECORD_EXEC) {
        struct process fresh = {.pid = record->pid, .threads = 1};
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
    for (size_t i = 0; i < spaces->object_count; i++) {
        struct object *object = spaces->objects[i];
        symbols_release(&object->symbols);
        unwind_release(&object->unwind);
        image_release(&object->image);
        free(object->path);
        free(object);
    }
    free(spaces->processes);
    free(spaces->objects);
    *spaces = (struct spaces){0};
}
