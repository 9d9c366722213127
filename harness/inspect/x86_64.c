#include "harness/inspect/arch.h"

enum { RBP = 6, RSP = 7 };

static bool has_frame(const struct unwind_row *row, const uint8_t *code)
{
    (void)code;
    /* Only at 16 do the saved rbp and the return address lie where an unwinder looks. GCC's
     * realigned frames copy them there, and find the CFA through rbp. */
    return row->cfa_register == RBP && (row->cfa_offset == 16 || row->cfa_indirect);
}

/* ax, bx, cx, dx, si, di, bp, sp, ip, then r8 to r15. */
static const int sampled[] = {0, 3, 2, 1, 4, 5, RBP, RSP, SAMPLED_PC, 8, 9, 10, 11, 12, 13, 14, 15};

const struct arch arch_x86_64 = {"x86-64", EM_X86_64,        RBP, RSP, 8, has_frame, 0xff01ff,
                                 sampled,  COUNT_OF(sampled)};
