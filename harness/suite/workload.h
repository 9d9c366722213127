/* Reads a workload from a suite's YAML. */
#pragma once

#include "harness/suite/keys.h"

extern const struct key workload_keys[], report_keys[];

/* Appends the workload to a struct target. */
value_reader workload_read;
