/* Reads any number of studies as one body of evidence, with one tree of findings. This is where
 * `report`, `decide` and `diff` start. Nothing is merged or written. */
#pragma once

#include "analysis/pooled/replicates.h"

struct evidence_options {
    const char *baseline; /* the label of the side to compare with; NULL: each study's first */
    double margin_pct;    /* 0: as planned */
    /* Keep every study's samples and profiles in memory. Otherwise they are kept only for the
     * studies that a report shows: see @representative in replicates.h. */
    bool whole;
    bool takes_check;  /* a study of `fpab check` is read if it is named alone */
    bool stored_names; /* leave each workload the name that its suite has: see commands.h */
};

/* Zero-initialised is empty. It points into itself, so it must not be moved. */
struct evidence {
    struct sitting *sittings; /* the studies, oldest first; copies are dropped */
    size_t count;
    const struct findings *findings;              /* the only study's own, or the pooled ones */
    struct recent_nights_list recent_nights_list; /* of the packages whose studies are nights */
    struct replicates replicates;
    struct findings pooled;
};

/* Reads and pools @dirs, each a study or a folder of them. Release @evidence even on failure. */
bool evidence_load(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err);
/* The two halves of evidence_load(). Between them, the caller may set the recent nights. The second
 * may read studies from disk again, which is its only way to fail. That invalidates any pointers
 * into those studies and their findings. */
bool evidence_read(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err);
bool evidence_pool(struct evidence *evidence, const struct evidence_options *options,
                   struct error *err);
/* Returns the policy that the studies store, if each stores the same one. Otherwise it returns
 * @policy, as it also does if the user has @named that policy. The result is borrowed. */
const struct policy *evidence_policy(const struct evidence *evidence, const struct policy *policy,
                                     bool named);
void evidence_release(struct evidence *evidence);
