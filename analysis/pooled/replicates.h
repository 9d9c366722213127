/* Sorts the results of several studies into replicates, which can be pooled, and the rest. It
 * points into the studies. */
#pragma once

#include "analysis/base/hash.h"
#include "analysis/base/index.h"
#include "analysis/pooled/identity.h"
#include "analysis/stats/pool.h"

/* The nights of a package since its cost last changed, which alone speak of the present. A night is
 * one study of a regular series: docs/nightly.md says which studies count as one. */
struct recent_nights {
    size_t first;    /* the index of the first such study; 0 if the cost never changed */
    char *since;     /* when that study began; NULL if the cost never changed */
    double over_pct; /* the last earlier level that was over its budget, or NaN */
};

struct recent_nights_list {
    struct recent_nights *items;
    size_t count;
    struct index places; /* by target */
};

void recent_nights_list_release(struct recent_nights_list *recent_nights_list);

/* One study among several, with its own findings. The glossary calls that a sitting. */
struct sitting {
    char *dir;
    char *name; /* of its folder */
    struct study study;
    struct findings findings;
    bool whole;   /* its samples and profiles are in memory, and not only its findings */
    bool *copied; /* by target: another study holds the same samples, so these do not count */
    struct strlist missing; /* the targets of its plan whose shards nobody gave */
    /* The workloads that go by another name here than on disk, each as three items: the target, the
     * stored name and the new one. See commands.h. */
    struct strlist renames;
};

/* One study's result for a workload. */
struct replicate {
    const struct sitting *sitting;
    const struct target_findings *target;
    const struct workload_findings *workload;
    struct side_map map; /* from the sides of the pooled findings to those of its study */
};

struct workload_replicates {
    struct replicate *items; /* oldest first. There are none if no study has an interval */
    size_t count;
    struct replicate representative; /* the one whose records, pairs and profile a report shows */
};

/* A package on one architecture. */
struct package_replicates {
    struct workload_replicates *workloads;
    size_t count;
    const struct recent_nights *recent_nights; /* NULL unless its studies are nights */
    size_t first_apart, apart_count; /* its slice of the array @apart in struct replicates */
};

/* One side's result that is in no pooled figure: it failed, or is no replicate of the rest. */
struct apart {
    const struct sitting *sitting;
    const struct workload_findings *workload;
    size_t side;         /* its place in its own study's plan */
    struct side_map map; /* as in a replicate */
    struct note *reason;
};

static inline const struct target_findings *apart_target(const struct apart *apart)
{
    return &apart->sitting->findings.targets[apart->workload->target_place];
}

struct replicates {
    const struct sitting *sittings;
    size_t sitting_count;
    struct index places; /* of the sittings, by folder */
    char *digest;        /* of when each began, and its seed, as by study_hash_start() */
    const struct sitting *reference; /* the study whose sides the pooled findings have */
    struct package_replicates *packages;
    size_t package_count;
    struct apart *apart;
    size_t apart_count;
};

/* Sorts the results of the @count @sittings, which must be oldest first. Results may differ in a
 * part of their identity, such as the compiler. Then only one group of like results is pooled, and
 * the others are set apart. That is the group with the most processors, then with the most studies,
 * and then with the newest study. For IDENTITY_SPAN it is always the newest group.
 *
 * If a package has recent nights, only those nights are pooled. Their sources and libraries may
 * differ, and for the other parts the newest group is chosen. */
struct replicates replicates_of(const struct sitting *sittings, size_t count,
                                const struct recent_nights_list *recent_nights_list);
/* The comparison of @metric in @replicate, for @side of the pooled findings. NULL if it has none
 * with an interval. A NULL @metric stands for the primary one. */
const struct comparison *replicate_comparison(const struct replicate *replicate, size_t side,
                                              const char *metric);
/* @estimate as an entry of a pool, with the processor and the layouts of @replicate. */
struct pool_entry replicate_entry(const struct replicate *replicate,
                                  const struct estimate *estimate);
/* Adds what tells @study from others for good: when it began, and its seed. */
void study_hash_start(struct hash *hash, const struct study *study);
void replicates_release(struct replicates *replicates);

/* The findings of a single study behind @workload: itself, or those of its representative. */
static inline const struct workload_findings *
replicates_representative(const struct workload_findings *workload)
{
    return workload->replicates ? workload->replicates->representative.workload : workload;
}
