/* What a study's seed decides about its pairs. Stored studies are verified by these, so they
 * must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SAMPLES_STREAM "samples"

/* For one kind of pairs of the workload "TARGET/WORKLOAD". */
uint64_t draws_seed(uint64_t study_seed, const char *label, const char *stream);
/* Pairs come in twos, a random order and then its reverse, so that going first evens out. */
void draws_order(uint8_t *order, size_t sides, uint64_t seed, uint64_t pair);
