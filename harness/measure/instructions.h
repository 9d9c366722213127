/* Counts a workload's instructions by function, in one run of each side under Valgrind. */
#pragma once

#include "harness/pair/trial.h"
#include "harness/profile/profile_builder.h"

/* If it cannot, the profile says why. */
bool instructions_count(struct profile_builder *builder, struct trial *trial, struct error *err);
