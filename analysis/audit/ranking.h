/* An inventory's packages and files, judged and put worst first. */
#pragma once

#include "analysis/audit/inventory.h"
#include "analysis/audit/loaders.h"
#include "analysis/study/policy.h"

/* Of a file, or of a package's files together. */
struct standing {
    enum answer frames, unwind_tables, sframe;
    uint64_t reused;    /* compiled functions that reuse the register, in files that lack frames */
    double weight;      /* those, each counted for its own file and for every one that loads it */
    double bare_weight; /* the same for functions that only lack a frame; it breaks ties */
    struct reach loaded_by;
};

struct ranked_file {
    struct standing standing;
    const struct audited_file *record;
    const struct audited_package *package;
    struct note *why; /* its frames are unknown, or NULL */
};

struct ranked_package {
    struct standing standing;
    const struct audited_package *record;
    struct ranked_file *files;
    const struct note *unread; /* why a file of it may lack frames unseen, or NULL */
    bool permitted;            /* the policy lists it as opted out */
};

/* It points into the inventory and the policy. */
struct ranking {
    struct ranked_package *packages; /* those that have files */
    size_t count;
    size_t without_code;
    size_t tally[ANSWERS];
    size_t file_count;
    uint64_t bytes;
    size_t unreadable;   /* files */
    size_t looked_at;    /* files, but for those of architectures whose frames fpab cannot read */
    bool has_policy;     /* or a gate, which without one permits nothing */
    size_t violations;   /* packages that lack frames, and are not permitted to */
    size_t unjudged;     /* and those that may, for all that could be read */
    struct strlist idle; /* names in the policy that permit nothing here */
};

/* @policy may be NULL. */
struct ranking ranking_of(const struct inventory *inventory, const struct policy *policy);
bool ranking_violates(const struct ranked_package *package);
bool ranking_is_unjudged(const struct ranked_package *package);
/* Copies of all @file_count files, worst first. */
struct ranked_file *ranking_files(const struct ranking *ranking);
void ranking_release(struct ranking *ranking);
