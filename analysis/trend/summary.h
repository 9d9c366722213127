/* A study's primary results in brief, which is all that a history needs. It is stored beside the
 * samples only because reading a thousand studies whole would be slow. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/base/strlist.h"

/* Raise it with any rule that can change a stored study's figures or proofs, so that summaries made
 * by older rules are computed again. */
enum { SUMMARY_RULES = 3 };

/* What can explain a change. */
enum trait {
    TRAIT_SOURCE,
    TRAIT_COMPILER,
    TRAIT_FLAGS,
    TRAIT_KERNEL,
    TRAIT_MACHINE,
    TRAIT_WORKLOAD,
    TRAITS
};
enum result_state { RESULT_NONE, RESULT_MEASURED, RESULT_FAILED, RESULT_FLAG_MISSED };

extern const char *const trait_names[];

struct summary_result {
    char *workload;   /* NULL for the target's geometric mean */
    char *comparison; /* "fp against omit", for printing */
    char *sides;      /* the key of their facts */
    char *definition; /* changes with the workload's commands or its metric */
    enum result_state state;
    double value; /* the log ratio */
    double error; /* such that 1.96 of them make the 95% interval */
    double framed_pct;
    bool unfinished;
    double luck;  /* as in an estimate, and likewise no part of the error */
    bool doubted; /* its figure may hide a cost, or is not believed */
};

struct summary_target {
    char *name;
    char *model;           /* of the machine: results of different ones are never pooled */
    struct strlist traits; /* up to TRAIT_MACHINE */
    bool omits_itself;     /* its build passes -fomit-frame-pointer */
    struct summary_result *results;
    size_t result_count;
    bool unfetched; /* its source could not be fetched, or only an older one */
};

struct summary {
    char *started;
    uint64_t seed;
    uint64_t rules;
    struct summary_target *targets;
    size_t target_count;
    char *rechecks; /* as in its plan */
    char *dir;      /* of its study. It is not stored, and may be NULL */
};

extern const struct record_type summary_type;

/* Reads the stored one of the study in @dir. False if there is none, or the study is newer. */
bool summary_read(struct summary *summary, const char *dir);
void summary_release(struct summary *summary);
