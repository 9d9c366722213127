#include "analysis/study/draws.h"

#include "analysis/base/rng.h"
#include "analysis/study/series.h"

uint64_t draws_seed(uint64_t study_seed, const char *label, const char *stream)
{
    return rng_derive(rng_derive(study_seed, label, 0), stream, 0);
}

void draws_order(uint8_t *order, size_t sides, uint64_t seed, uint64_t pair)
{
    struct rng rng = {rng_derive(seed, "order", pair / 2)};
    uint8_t drawn[MAX_SIDES] = {0};
    for (size_t i = 0; i < sides; i++) {
        size_t place = rng_below(&rng, i + 1);
        drawn[i] = drawn[place];
        drawn[place] = (uint8_t)i;
    }
    for (size_t i = 0; i < sides; i++)
        order[i] = drawn[pair % 2 ? sides - 1 - i : i];
}
