/* Work whose time is proportional to a number, for planting an effect of known size. */
#pragma once

#include <stdint.h>

#define SPIN_COMMAND "__spin"

/* Returns a checksum, so that the work cannot be optimised away. */
uint64_t spin(uint64_t steps);
