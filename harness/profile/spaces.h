/* The address spaces of sampled processes: which file each has mapped as code, and where. They are
 * kept up to date from the kernel's records. */
#pragma once

#include "analysis/base/index.h"
#include "harness/profile/object.h"
#include "harness/profile/perf_record.h"
#include "harness/sandbox/view.h"

struct mapping {
    struct address_range range;
    uint64_t bias; /* subtract it from an address in the process to get the address in the file */
    struct object *object;
};

/* What an unwinder keeps about one process. It is closed when the process's mappings change. */
struct unwinder_state {
    void *data; /* NULL until the unwinder needs it */
    void (*close)(void *data);
};

struct process {
    uint32_t pid;
    size_t threads;
    size_t execs;             /* by it, and by its ancestors before they forked it, while sampled */
    bool hidden;              /* it ran before sampling began, and we may not read its mappings */
    struct mapping *mappings; /* where two overlap, the later one counts */
    size_t count;
    struct unwinder_state unwinding[UNWINDER_KINDS];
};

/* Zero-initialised is empty. The caller may set the first three members. */
struct spaces {
    const struct view *view; /* the file system that the processes see; NULL for our own */
    /* The processes may be any on this machine. Their mappings and files are then found through
     * /proc, and a file's tables are read only once an address in it is looked up. */
    bool any_process;
    uint64_t *heap_bytes; /* if set, gets the most memory that each unwinder held for a process */

    struct process *processes;
    size_t process_count;
    struct object **objects; /* every file that was ever mapped; owned here */
    size_t object_count;
    struct index places; /* finds an object's position */
};

/* The file and function in which an address lies. It is valid as long as the spaces are. */
struct site {
    struct object *object; /* NULL if the address is not in code; @symbol is then NULL too */
    struct symbol *symbol;
    uint64_t address; /* as the file numbers it */
};

/* Applies a record of a mapping, an exec, a fork or an exit, and ignores any other. */
void spaces_follow(struct spaces *spaces, const struct perf_record *record);
/* Adds the process if it is new. It is valid until the next call of this or spaces_follow(). */
struct process *spaces_process(struct spaces *spaces, uint32_t pid);
/* Frees the memory and the descriptors that unwinders hold for the processes. */
void spaces_close_unwinders(struct spaces *spaces);
void spaces_release(struct spaces *spaces);

struct site process_locate(const struct process *process, uint64_t address);
/* Returns what the function at @site does with the frame register. @site must have an object. */
struct frame_use site_frame_use(const struct site *site);
bool site_is_main(const struct site *site);
