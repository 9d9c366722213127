/* Whether a cost depends on how busy the host was, going by the speed gauge of each pair. */
#pragma once

#include "analysis/findings/findings.h"

/* For a tree whose workloads have their figures on @side. Sets their host states. */
void host_states_find(struct findings *findings, size_t side);
