/* Any number of studies, read as one body of evidence. Nothing is merged or written. */
#pragma once

#include "analysis/pooled/replicates.h"

struct evidence_options {
    const char *baseline; /* the label of the side to compare with; NULL: each study's first */
    double margin_pct;    /* 0: as planned */
    bool whole;           /* keep every study's samples. Otherwise only the leads keep theirs */
};

/* Zero-initialised is empty. It must not be moved. */
struct evidence {
    struct sitting *sittings; /* in the order of time, without copies */
    size_t count;
    const struct findings *findings; /* the only study's own, or the pooled ones */
    struct eras eras;
    struct replicates replicates;
    struct findings pooled;
};

/* Each of @dirs is a study or a folder of them. It needs evidence_release() even after a failure.
 */
bool evidence_load(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err);
/* The same in two halves, between which eras may be set. */
bool evidence_read(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err);
bool evidence_pool(struct evidence *evidence, const struct evidence_options *options,
                   struct error *err);
/* @policy if the user has @named it, or unless every study stores one and the same. */
const struct policy *evidence_policy(const struct evidence *evidence, const struct policy *policy,
                                     bool named);
void evidence_release(struct evidence *evidence);
