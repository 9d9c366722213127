#include "harness/exec/spin.h"

enum { WORDS = 2048 };

/* A bare chain of dependent instructions hardly notices a busy sibling thread, and would flatter
 * the machine. This has what real programs have: parallel work, loads, stores and a branch that
 * cannot be predicted. */
uint64_t spin(uint64_t steps)
{
    volatile uint64_t table[WORDS] = {0};
    uint64_t state = 1, sum = 0;
    for (uint64_t step = 0; step < steps; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        for (unsigned shift = 20; shift < 52; shift += 8)
            sum += table[(state >> shift) % WORDS] += step;
        if (state >> 60 == 0)
            table[sum % WORDS] = state;
    }
    return sum;
}
