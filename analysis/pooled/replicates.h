/* Sorts the results of several studies into replicates and the rest. It points into them. */
#pragma once

#include "analysis/pooled/era.h"
#include "analysis/pooled/identity.h"

/* One study among several. */
struct sitting {
    char *dir;
    char *name; /* of its folder */
    struct study study;
    struct findings findings;
    bool whole;   /* with its samples and profiles. Otherwise only its findings are left of those */
    bool *copied; /* for each target: another study holds the same samples */
    struct numbers missing; /* the places in its plan of the targets whose shards nobody gave */
};

/* One study's result for a workload. */
struct replicate {
    const struct sitting *sitting;
    const struct target_findings *target;
    const struct workload_findings *workload;
    struct side_map map; /* from the sides of the evidence to its own */
};

struct workload_replicates {
    struct replicate *items; /* oldest first. There are none if no study has an interval */
    size_t count;
    struct replicate lead; /* whose records, pairs and profile are shown */
};

/* A package on one architecture. */
struct package_replicates {
    struct workload_replicates *workloads;
    size_t count;
    const struct era *era;           /* NULL unless its studies are nights */
    size_t first_apart, apart_count; /* its results among those that are in no figure */
};

/* A result that is in no figure. */
struct apart {
    const struct sitting *sitting;
    const struct workload_findings *workload;
    size_t side;         /* of its own study */
    struct side_map map; /* as in a replicate */
    struct note *reason;
};

struct replicates {
    const struct sitting *sittings;
    size_t sitting_count;
    const struct sitting *reference; /* whose sides are those of the evidence */
    struct package_replicates *packages;
    size_t package_count;
    struct apart *apart;
    size_t apart_count;
};

/* The @count @sittings are in the order of time. Where they differ, the kind that most processors
 * have counts, then that of most studies, and then that of the newest. Of a package with one of
 * the @eras only that era counts: its source may move, and otherwise the newest kind counts. */
struct replicates replicates_of(const struct sitting *sittings, size_t count,
                                const struct eras *eras);
/* Its comparison for that @side of the evidence, or NULL if it has none with an interval. A NULL
 * @metric is the primary one. */
const struct comparison *replicate_comparison(const struct replicate *replicate, size_t side,
                                              const char *metric);
void replicates_release(struct replicates *replicates);

/* The findings of one study behind @workload: itself, or its lead's. */
static inline const struct workload_findings *
replicates_lead(const struct workload_findings *workload)
{
    return workload->replicates ? workload->replicates->lead.workload : workload;
}
