/* The names of metrics, and the perf events behind those that are counters. */
#pragma once

#include <linux/perf_event.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* These come from the clock and from wait4(), so every run has them. */
#define METRIC_CPU_TIME "cpu_time"
#define METRIC_WALL_TIME "wall_time"
#define METRIC_MAX_RSS "max_rss"
#define METRIC_SWITCHES "context_switches"

/* Appends the counters that are read unless the user chooses others. */
void events_default(struct strlist *names);
/* Replaces *@metric with fpab's name for what the user has @typed: a name of fpab's or of perf's,
 * or a raw code such as r01c2. Fails with a suggestion if the name is unknown. */
bool events_resolve(char **metric, const char *typed, struct error *err);
bool events_is_counter(const char *metric);
/* Describes the counter @metric, for user space, in all descendants, from the next exec on.
 * @hybrid_pmu is the hybrid_type of a struct pmu. False if @metric is no counter. */
bool events_attr(struct perf_event_attr *attr, const char *metric, uint32_t hybrid_pmu);
