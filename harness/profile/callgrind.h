/* Exact instruction and call counts, through Valgrind. */
#pragma once

#include "harness/profile/profile_builder.h"
#include "harness/run/trial.h"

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
/* Counts one run of each side into @builder. If it cannot, the profile says why. */
bool callgrind_count(struct profile_builder *builder, struct trial *trial, struct error *err);
