/* Metrics that a workload reports itself. */
#pragma once

#include "harness/exec/job.h"
#include "harness/suite/suite.h"

/* Adds the metrics to the readings of @outcome, and describes each in @record. They are read from
 * the run's output, or from the @report's file in @dir, which this then deletes. The first metric
 * is named after @report, and a `format` adds one for each benchmark. Fails if they cannot be read,
 * or are not those that earlier runs gave. */
bool reported_collect(struct outcome *outcome, struct workload_record *record,
                      const struct self_report *report, const char *dir, struct error *err);
