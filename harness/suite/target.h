/* A target's keys. */
#pragma once

#include "harness/suite/keys.h"
#include "harness/suite/suite.h"

/* Reads them over what @target holds already. */
bool target_read(struct target *target, const struct value *value, struct error *err);
value_reader target_read_root, target_read_sources; /* struct target */
