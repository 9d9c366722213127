/* A sample's registers and its copy of the stack, as a walk reads them. */
#pragma once

#include "harness/profile/records.h"

struct stack_copy {
    const struct arch *arch;
    const struct perf_record *sample; /* which has registers */
    size_t needed_bytes;              /* how far it has been read */
    bool ran_out;                     /* a read failed only because the copy ends */
};

/* @number is DWARF's, or SAMPLED_PC. False if that register is not sampled. */
bool stack_copy_register(const struct stack_copy *copy, int number, uint64_t *value);
bool stack_copy_read(struct stack_copy *copy, uint64_t address, uint64_t *word);
