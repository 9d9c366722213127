/* The part of a profile that sets frame pointers, SFrame and DWARF side by side. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/sections.h"

/* Adds nothing for a profile of a release that had no SFrame. */
void unwinder_table_add(struct sections *sections, const struct workload_findings *workload,
                        const struct plan *plan);
