#include <endian.h>
#include <string.h>

#include "harness/inspect/arch.h"

enum { X29 = 29, LR = 30, SP = 31 };

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof(word));
    return le32toh(word);
}

static bool has_frame(const struct unwind_row *row, const uint8_t *code)
{
    if (row->frame.base == BASE_SAME)
        return false;
    /* Clang moves the CFA to x29. */
    if (row->cfa.base == X29)
        return row->cfa.offset + row->frame.offset == 0;
    /* GCC leaves it on sp, so only `add x29, sp, #SLOT` tells a frame record from a spill. */
    int64_t slot = row->cfa.offset + row->frame.offset;
    if (row->cfa.base != SP || slot < 0 || slot > 0xfff)
        return false;
    for (uint64_t at = 0; at + 4 <= row->range.end - row->range.start; at += 4)
        if (word_at(code + at) == (0x910003fdU | (uint32_t)slot << 10))
            return true;
    return false;
}

/* A leaf loses no caller here, and has no frame unless it is asked for. */
static bool needs_frame(const struct unwind_row *row)
{
    return row->return_address.base != BASE_SAME;
}

/* `and sp, REG, #N`, `sub sp, sp, REG`, or `mov sp, REG` from any register but x29. */
static bool forces_frame(const uint8_t *code, size_t size)
{
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word = word_at(code + at);
        if ((word & 0xffc0001fU) == 0x9240001fU || (word & 0xffe0ffffU) == 0xcb2063ffU ||
            ((word & 0xfffffc1fU) == 0x9100001fU && (word >> 5 & 31) != X29))
            return true;
    }
    return false;
}

/* `bl`, whose low 26 bits are a signed count of instructions. */
static size_t count_calls(const uint8_t *code, size_t size, uint64_t address,
                          struct address_range targets)
{
    size_t count = 0;
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word = word_at(code + at);
        uint64_t target = address + at + (uint64_t)((int32_t)(word << 6) / 16);
        count += word >> 26 == 0x25 && target >= targets.start && target < targets.end;
    }
    return count;
}

static const int sampled[] = {0,  1,  2,  3,  4,  5,  6,  7,   8,  9,  10,
                              11, 12, 13, 14, 15, 16, 17, 18,  19, 20, 21,
                              22, 23, 24, 25, 26, 27, 28, X29, LR, SP, SAMPLED_PC};

const struct arch arch_aarch64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .sframe_abi = 2,
    .frame_register = X29,
    .stack_register = SP,
    .link_register = LR,
    .has_frame = has_frame,
    .needs_frame = needs_frame,
    .forces_frame = forces_frame,
    .count_calls = count_calls,
    .sampled_mask = 0x1ffffffff,
    .sampled_registers = sampled,
    .sampled_count = COUNT_OF(sampled),
};
