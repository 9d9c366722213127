/* An inventory's packages and files, judged and put worst first. */
#pragma once

#include "analysis/audit/inventory.h"
#include "analysis/study/policy.h"

/* How many files load a library, directly or through others, and from how many other packages. */
struct loaded_by {
    size_t files, other_packages;
};

/* What the audit says about a file, or about a package's files together. */
struct assessment {
    enum answer frames, unwind_tables, sframe;
    uint64_t reused;    /* compiled functions that reuse the register, in files that lack frames */
    double weight;      /* @reused, times 1 plus the number of files that load the file */
    double bare_weight; /* likewise for functions that only lack a frame; it breaks ties */
    struct loaded_by loaded_by;
};

struct ranked_file {
    struct assessment assessment;
    const struct audited_file *record;
    const struct audited_package *package;
    struct note *why; /* why it is unknown whether it has frames, or NULL */
};

struct ranked_package {
    struct assessment assessment;
    const struct audited_package *record;
    struct ranked_file *files;
    const struct note *unread; /* why one of its files could not be examined, or NULL */
    bool permitted;            /* the policy lists it as opted out */
};

/* It points into the inventory and the policy. */
struct ranking {
    struct ranked_package *packages; /* those that have files */
    size_t count;
    size_t without_code;                /* packages that have no files */
    size_t packages_by_answer[ANSWERS]; /* packages, by whether they have frames */
    size_t file_count;
    uint64_t bytes;
    size_t unreadable; /* files */
    size_t
        examinable_files; /* files, but for those of architectures whose frames fpab cannot read */
    bool has_policy;      /* a policy was given, if only the empty one of a gate */
    size_t violations;    /* packages that lack frames, and are not permitted to */
    size_t unjudged;      /* packages that could not be examined, and are not permitted either */
    struct strlist needless_opt_outs; /* opt-outs of the policy that no package here needs */
};

/* @policy may be NULL. The result needs ranking_release(). */
struct ranking ranking_of(const struct inventory *inventory, const struct policy *policy);
/* Whether @package counts in the ranking's @violations. */
bool ranking_violates(const struct ranked_package *package);
/* Whether @package counts in the ranking's @unjudged. */
bool ranking_is_unjudged(const struct ranked_package *package);
/* Returns shallow copies of the files of all packages, worst first. The caller frees the array. */
struct ranked_file *ranking_files(const struct ranking *ranking);
void ranking_release(struct ranking *ranking);
