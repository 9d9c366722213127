/* Exact instruction and call counts, through Valgrind. */
#pragma once

#include "harness/exec/job.h"
#include "harness/profile/profile_builder.h"

struct counted {
    const char *object;
    const char *function; /* as mangled */
    uint64_t instructions;
    uint64_t accesses;
    uint64_t calls;
};

/* Reports each cost and each call of an uncompressed callgrind file. A function can come often. */
bool callgrind_read(const char *path, void (*add)(void *context, const struct counted *counted),
                    void *context, struct error *err);
/* Makes the zeroed @wrapped run @launch under @valgrind, with its counts in @folder. */
bool callgrind_wrap(struct launch *wrapped, const struct launch *launch, const char *valgrind,
                    const char *folder, struct error *err);
/* Adds those counts to @builder as @side's, and removes @folder. */
bool callgrind_collect(struct profile_builder *builder, size_t side, const struct view *view,
                       const char *folder, struct error *err);
