/* Reads a target, with its sources, from a suite's YAML. */
#pragma once

#include "harness/suite/keys.h"
#include "harness/suite/suite.h"

extern const struct key target_keys[], source_keys[], needs_keys[], training_keys[];

/* Reads the map @value over what @target has inherited, and checks that the result is complete. */
bool target_read(struct target *target, const struct value *value, struct error *err);
/* Reads the key 'root' into a struct target. */
value_reader target_read_root;
