/* Seeded random numbers (SplitMix64). Each use derives its own seed from a name and a number, and
 * does not depend on earlier draws. A resumed study therefore draws exactly what an uninterrupted
 * one would have. */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

/* A seed for an independent stream, fixed by @seed, @name and @number. */
uint64_t rng_derive(uint64_t seed, const char *name, uint64_t number);
uint64_t rng_next(struct rng *rng);
/* In [0, @bound), for bounds far below 2^64. */
uint64_t rng_below(struct rng *rng, uint64_t bound);
/* In (0, 1). */
double rng_unit(struct rng *rng);
