/* The gate of `fpab decide`, for a distribution's CI. */
#pragma once

#include "analysis/decide/decisions.h"
#include "analysis/render/sections.h"

/* Returns whether there are packages, none of them lacks its shard, and each is kept or is listed
 * in the policy's opted_out. Appends that verdict to @sections, with the packages that fail and
 * what to do about them. */
bool gate_judge(struct sections *sections, const struct decisions *decisions);
