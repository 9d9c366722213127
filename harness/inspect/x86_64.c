#include <endian.h>
#include <string.h>

#include "harness/inspect/arch.h"

enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, RIP = 16, ENTRY_CFA_OFFSET = 8 };

static bool has_frame(const struct unwind_row *row, const uint8_t *code)
{
    (void)code;
    /* Only at 16 do the saved rbp and the return address lie where an unwinder looks. GCC's
     * realigned frames copy them there, and find the CFA through rbp. */
    return row->cfa.base == RBP && (row->cfa.offset == 16 || row->cfa.loads);
}

static bool needs_frame(const struct unwind_row *row)
{
    return row->cfa.offset != ENTRY_CFA_OFFSET;
}

/* `and $N, %rsp`, `sub %REG, %rsp`, or `mov %REG, %rsp` from any register but rbp. */
static bool forces_frame(const uint8_t *code, size_t size)
{
    for (const uint8_t *at = code; at + 2 < code + size; at++) {
        if ((at[0] & ~4) != 0x48 || (at[2] & 0xc7) != 0xc4)
            continue;
        bool aligns = (at[1] == 0x83 || at[1] == 0x81) && at[2] == 0xe4,
             from_frame = at[0] == 0x48 && at[2] == 0xec;
        if (aligns || at[1] == 0x29 || (at[1] == 0x89 && !from_frame))
            return true;
    }
    return false;
}

/* Other bytes seldom look like a call whose target lies so near. */
static size_t count_calls(const uint8_t *code, size_t size, uint64_t address,
                          struct address_range targets)
{
    enum { CALL = 0xe8, CALL_BYTES = 5 };
    size_t count = 0;
    for (size_t at = 0; at + CALL_BYTES <= size; at++) {
        uint32_t distance;
        memcpy(&distance, code + at + 1, sizeof(distance));
        uint64_t target = address + at + CALL_BYTES + (uint64_t)(int32_t)le32toh(distance);
        count += code[at] == CALL && target >= targets.start && target < targets.end;
    }
    return count;
}

/* GCC and Clang both push r15 down to r12, and then rbx. GCC puts rbp just before rbx, and Clang
 * before all. People, and the scripts that write assembly for them, usually count upwards. */
static bool is_handwritten(const struct unwind *unwind, uint64_t address)
{
    static const int registers[] = {15, 14, 13, R12, RBX, RBP};
    enum { OTHERS = COUNT_OF(registers) - 1 };
    int64_t slots[COUNT_OF(registers)], above = 0;
    unwind_saved_slots(unwind, slots, registers, COUNT_OF(registers), address);
    bool first = true, last = true;
    for (size_t i = 0; i < OTHERS; i++) {
        if (!slots[i])
            continue;
        if (slots[i] > above)
            return true;
        above = slots[i];
        first &= slots[OTHERS] > slots[i];
        last &= (slots[OTHERS] > slots[i]) == (registers[i] == RBX);
    }
    return slots[OTHERS] && !first && !last;
}

/* ax, bx, cx, dx, si, di, bp, sp, ip, then r8 to r15. */
static const int sampled[] = {0, 3, 2, 1, 4, 5, RBP, RSP, SAMPLED_PC, 8, 9, 10, 11, 12, 13, 14, 15};

const struct arch arch_x86_64 = {
    .name = "x86-64",
    .machine = EM_X86_64,
    .sframe_abi = 3,
    .frame_register = RBP,
    .stack_register = RSP,
    .pc_register = RIP,
    .link_register = BASE_UNKNOWN,
    .entry_cfa_offset = ENTRY_CFA_OFFSET,
    .has_frame = has_frame,
    .needs_frame = needs_frame,
    .forces_frame = forces_frame,
    .count_calls = count_calls,
    .is_handwritten = is_handwritten,
    .sampled_mask = 0xff01ff,
    .sampled_registers = sampled,
    .sampled_count = COUNT_OF(sampled),
};
