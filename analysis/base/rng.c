#include "analysis/base/rng.h"

uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static uint64_t absorb(uint64_t seed, uint64_t word)
{
    return rng_next(&(struct rng){seed}) ^ word;
}

uint64_t rng_derive(uint64_t seed, const char *name, uint64_t number)
{
    for (; *name; name++)
        seed = absorb(seed, (unsigned char)*name);
    return absorb(absorb(seed, number), 0);
}

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    return rng_next(rng) % bound;
}

double rng_unit(struct rng *rng)
{
    return ((double)(rng_next(rng) >> 12) + 0.5) * 0x1p-52;
}
