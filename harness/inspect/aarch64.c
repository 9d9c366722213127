#include <endian.h>
#include <string.h>

#include "harness/inspect/arch.h"

enum { X29 = 29, SP = 31 };

static bool has_frame(const struct unwind_row *row, const uint8_t *code)
{
    if (!row->frame_register_saved)
        return false;
    /* Clang moves the CFA to x29. */
    if (row->cfa_register == X29)
        return row->cfa_offset + row->saved_offset == 0;
    /* GCC leaves it on sp, so only `add x29, sp, #SLOT` tells a frame record from a spill. */
    int64_t slot = row->cfa_offset + row->saved_offset;
    if (row->cfa_register != SP || slot < 0 || slot > 0xfff)
        return false;
    uint32_t wanted = htole32(0x910003fdU | (uint32_t)slot << 10);
    for (uint64_t at = 0; at + 4 <= row->range.end - row->range.start; at += 4)
        if (memcmp(code + at, &wanted, 4) == 0)
            return true;
    return false;
}

static const int sampled[] = {0,  1,  2,  3,  4,  5,  6,  7,   8,  9,  10,
                              11, 12, 13, 14, 15, 16, 17, 18,  19, 20, 21,
                              22, 23, 24, 25, 26, 27, 28, X29, 30, SP, SAMPLED_PC};

const struct arch arch_aarch64 = {"aarch64", EM_AARCH64,       X29, SP, 0, has_frame, 0x1ffffffff,
                                  sampled,   COUNT_OF(sampled)};
