/* Reads a policy from YAML. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/study/policy.h"

/* With a NULL @path, leaves @policy as it is. */
bool policy_file_load(struct policy *policy, const char *path, struct error *err);
