/* A workload's keys. */
#pragma once

#include "harness/suite/keys.h"

/* Adds the workload to the struct target that it is given. */
value_reader workload_read;
