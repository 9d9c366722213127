/* The files of the further lanes, for sides that are stacks of builds. These are operations of an
 * origin, and origin.h has their contracts. */
#pragma once

#include "harness/sides/origin.h"

void stacks_note_use(struct sides *sides, size_t side, const struct outcome *traced);
bool stacks_add_lanes(struct sides *sides, struct lane_folders *folders, const cpu_set_t *cpus,
                      struct error *err);
