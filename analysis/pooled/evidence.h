/* Reads any number of studies as one body of evidence, with one tree of findings. This is where
 * `report`, `decide` and `diff` start. Nothing is merged or written. */
#pragma once

#include "analysis/pooled/replicates.h"

struct evidence_options {
    const char *baseline; /* the label of the side to compare with; NULL: each study's first */
    double margin_pct;    /* 0: as planned */
    bool whole; /* keep all samples in memory, and not only those of the representatives */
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
/* The two halves of evidence_load(). Between them, the caller may set the recent nights. */
bool evidence_read(struct evidence *evidence, const struct strlist *dirs,
                   const struct evidence_options *options, struct error *err);
bool evidence_pool(struct evidence *evidence, const struct evidence_options *options,
                   struct error *err);
/* The policy to decide by. It is the one that every study stores, unless the user has @named
 * @policy or the studies differ. In those cases it is @policy. */
const struct policy *evidence_policy(const struct evidence *evidence, const struct policy *policy,
                                     bool named);
void evidence_release(struct evidence *evidence);
