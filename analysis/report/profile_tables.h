/* A profile as captioned tables and sentences. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/sections.h"

/* @workload has a profile. Lists up to @rows functions in each table. */
struct sections profile_tables_of(const struct workload_findings *workload, const struct plan *plan,
                                  size_t rows);
