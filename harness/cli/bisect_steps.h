/* The studies of a bisection. They are all its state, so one that was killed goes on from them. */
#pragma once

#include "analysis/bisect/payers.h"
#include "analysis/bisect/search.h"
#include "harness/cli/measuring.h"

struct steps {
    /* Borrowed: */
    struct platform *platform;
    const struct observer *observer;
    const struct measuring *options;
    const struct strlist *suites;

    char *dir;
    int lock;
    uint64_t seed;
    struct strlist studies; /* the folders of those that have been taken */
    char *compiler;         /* of the first */
};

/* One workload of one study. */
struct step_result {
    char *workload;
    struct measurement measurement;
    struct note *reason; /* why it has no value, or NULL */
};

struct step {
    struct step_result *items; /* in the suite's order */
    size_t count;
    bool stored;  /* it was there already */
    double cpu_s; /* of the slowest run */
};

/* Takes the folder of -o, or else one in the @cache, which starts afresh once it has been finished.
 * The @key covers all that must be the same to go on. */
bool steps_open(struct steps *steps, const struct cache *cache, const char *key, uint64_t seed,
                struct error *err);
/* The next study, of the commit that @search wants and of the workloads in @only. */
bool steps_take(struct steps *steps, struct step *step, const struct search *search,
                const struct strlist *only, struct error *err);
/* Profiles the workload @glob in two of its studies, and counts instructions if that is @quick. */
bool steps_compare(const struct steps *steps, struct payers *payers, const char *cheaper_dir,
                   const char *dearer_dir, const char *glob, bool quick, struct error *err);
/* Stores the @result. */
bool steps_finish(const struct steps *steps, const char *result, struct error *err);
void steps_release(struct steps *steps);
void step_release(struct step *step);
