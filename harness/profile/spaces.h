/* The address spaces of a sampled process tree, followed through its records. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/profile.h"
#include "harness/profile/object.h"
#include "harness/profile/records.h"
#include "harness/sandbox/view.h"

struct mapping {
    struct address_range range;
    uint64_t bias; /* an address, less this, is the file's own */
    struct object *object;
};

struct process {
    uint32_t pid;
    size_t threads;
    bool hidden;              /* it ran before we came, and we may not read its mappings */
    struct mapping *mappings; /* a later one hides an earlier one */
    size_t count;
    void *unwinding[UNWINDER_KINDS]; /* made on demand, and dropped when the mappings change */
    uint64_t *heap_bytes; /* for each unwinder, the most that dropping has freed; may be NULL */
};

struct spaces {
    const struct view *view; /* of the processes; NULL: ours */
    /* Or they are any that run here: some were there first, and their files may be other than ours.
     * Most of those files are never sampled, and so are loaded only as they are. */
    bool strangers;
    struct process *processes;
    size_t process_count;
    struct object **objects;
    size_t object_count;
    struct index places;  /* of the objects */
    uint64_t *heap_bytes; /* for its processes */
};

/* Where an address lies. */
struct site {
    struct object *object; /* NULL if it is not code, and then there is no symbol */
    struct symbol *symbol;
    uint64_t address; /* the file's own */
};

/* Follows a mapping, exec, fork or exit. */
void spaces_follow(struct spaces *spaces, const struct perf_record *record);
/* Valid until the next call of either function. */
struct process *spaces_process(struct spaces *spaces, uint32_t pid);
void spaces_release(struct spaces *spaces);

struct site process_locate(const struct process *process, uint64_t address);
bool site_is_main(const struct site *site);
