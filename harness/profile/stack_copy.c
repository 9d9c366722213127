#include "harness/profile/stack_copy.h"

#include <string.h>
#include <sys/param.h>

enum { POPPED_BYTES = 256 };

bool stack_copy_register(const struct stack_copy *copy, int number, uint64_t *value)
{
    for (size_t slot = 0; slot < copy->arch->sampled_count; slot++)
        if (copy->arch->sampled_registers[slot] == number) {
            *value = copy->sample->registers[slot];
            return true;
        }
    return false;
}

bool stack_copy_read(struct stack_copy *copy, uint64_t address, uint64_t *word)
{
    const struct perf_record *sample = copy->sample;
    uint64_t top = 0;
    stack_copy_register(copy, copy->arch->stack_register, &top);
    /* In an epilogue the tables still point at slots that have been popped, and so were not
     * copied. Of those registers only the frame pointer is needed to go on. */
    if (top - address - 1 < POPPED_BYTES)
        return stack_copy_register(copy, copy->arch->frame_register, word);
    uint64_t offset = address - top;
    if (offset > sample->stack_size || sample->stack_size - offset < sizeof(*word)) {
        copy->ran_out |= address >= top;
        return false;
    }
    memcpy(word, sample->stack + offset, sizeof(*word));
    copy->needed_bytes = MAX(copy->needed_bytes, offset + sizeof(*word));
    return true;
}
