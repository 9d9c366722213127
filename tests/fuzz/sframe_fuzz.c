/* Reads a file's SFrame, and walks by it over a stack that is the same bytes. */
#include <sys/param.h>

#include "harness/profile/unwinder.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_FUNCTIONS = 16, MAX_ROWS = 32, STACK = 0x7000 };

static void walk_from(struct process *process, uint64_t address, const uint8_t *bytes, size_t size)
{
    static struct backtrace trace;
    struct sampling sampling = {.arch = process->mappings->object->sframe.arch};
    uint64_t registers[40];
    for (size_t i = 0; i < sampling.arch->sampled_count; i++)
        registers[i] = sampling.arch->sampled_registers[i] == SAMPLED_PC ? address : STACK;
    struct perf_record sample = {.registers = registers, .stack = bytes, .stack_size = size};
    unwinder_walk(UNWINDER_SFRAME, &trace, process, &sampling, &sample);
    require(trace.count <= MAX_FRAMES && trace.needed_bytes <= size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_FREE char *path = fuzz_write("sframe", bytes, size);
    struct object *object = object_new(path, OBJECT_FILE, path);
    object_load(object);
    const struct sframe *sframe = &object->sframe;
    struct process process = {.mappings = &(struct mapping){{0, UINT64_MAX}, 0, object},
                              .count = 1};
    require(!sframe->refusal || !sframe->count);
    for (size_t i = 0; i < MIN(sframe->count, MAX_FUNCTIONS); i++) {
        struct unwind_row row;
        uint64_t at = sframe_function(sframe, i).start;
        for (size_t rows = 0; rows < MAX_ROWS && sframe_row_at(sframe, &row, at); rows++) {
            require(row.range.start == at && row.range.end > at);
            require(row.outermost || row.cfa.base >= 0);
            walk_from(&process, at, bytes, size);
            at = row.range.end;
        }
    }
    object_free(object);
    return 0;
}
