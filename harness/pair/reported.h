/* Metrics that a workload reports itself. */
#pragma once

#include "harness/exec/job.h"
#include "harness/suite/suite.h"

/* Reads them from what @outcome printed, or from the file that it wrote in @dir, and adds them
 * to its readings. The first is named after @report; a format adds one for each benchmark.
 * Describes each in @record, and fails if they are not the ones that earlier runs gave. */
bool reported_collect(struct outcome *outcome, struct workload_record *record,
                      const struct self_report *report, const char *dir, struct error *err);
