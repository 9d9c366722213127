/* Whether a cost depends on how busy the host was, going by the speed gauge of each pair.
 *
 * Pairs are split halfway between the 5th and the 95th percentile of their readings. The halves get
 * figures if they are 5% apart and have eight layouts each, and a whole study has a chance of 5%
 * that any differ by noise. */
#pragma once

#include "analysis/findings/findings.h"

/* For a tree whose workloads have their figures on @side. Sets their host states. */
void host_states_find(struct findings *findings, size_t side);
