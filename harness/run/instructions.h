/* Counts a workload's instructions by function, in one run of each side under Valgrind. */
#pragma once

#include "harness/profile/profile_builder.h"
#include "harness/run/trial.h"

/* If it cannot, the profile says why. */
bool instructions_count(struct profile_builder *builder, struct trial *trial, struct error *err);
