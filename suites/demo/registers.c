/* Mixes fourteen words, which with the counter fill the general registers of x86-64 exactly. */
#include <stdint.h>
#include <stdio.h>

enum { WORDS = 14, ROUNDS = 5000000 };

#define MIX(x, y, bits) ((x) += (y), (y) = ((y) << (bits) | (y) >> (64 - (bits))) ^ (x))

static __attribute__((noinline)) void mix(uint64_t *state)
{
    uint64_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5],
             g = state[6], h = state[7], i = state[8], j = state[9], k = state[10], l = state[11],
             m = state[12], n = state[13];
    for (uint32_t round = ROUNDS; round; round--) {
        MIX(a, b, 7), MIX(c, d, 11), MIX(e, f, 13), MIX(g, h, 17), MIX(i, j, 19), MIX(k, l, 23),
            MIX(m, n, 29);
        MIX(b, c, 31), MIX(d, e, 37), MIX(f, g, 41), MIX(h, i, 43), MIX(j, k, 47), MIX(l, m, 53),
            MIX(n, a, 59);
    }
    state[0] = a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ i ^ j ^ k ^ l ^ m ^ n;
}

int main(int argc, char **argv)
{
    (void)argv;
    uint64_t state[WORDS];
    for (int i = 0; i < WORDS; i++)
        state[i] = (uint64_t)(argc + i) * 0x9e3779b97f4a7c15U;
    mix(state);
    printf("%llx\n", (unsigned long long)state[0]);
    return 0;
}
