/* Reads a policy from YAML. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/study/policy.h"

/* Reads the file at @path over the defaults in @policy. A NULL @path leaves the defaults. */
bool policy_file_load(struct policy *policy, const char *path, struct error *err);
