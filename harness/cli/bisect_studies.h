/* The folder of studies that a bisection makes. The studies are its whole state, so a bisection
 * that was killed goes on by reading them again in order. */
#pragma once

#include "analysis/bisect/search.h"
#include "harness/cli/study_options.h"

/* The caller sets the first four members, which are borrowed, and a @lock of -1. */
struct bisect_studies {
    struct platform *platform;
    const struct observer *observer;
    const struct study_options *options;
    const struct strlist *suites;
    char *dir;
    int lock;
    uint64_t seed;        /* from which each study's seed is derived */
    struct strlist taken; /* the folders of the studies so far */
    char *compiler;       /* the first study's, which all must share */
};

/* Locks the folder that -o names, or else one in the @cache. A finished bisection in the cache
 * starts afresh. @key covers all that must be unchanged to go on with the studies in a folder. */
bool bisect_studies_open(struct bisect_studies *studies, const struct cache *cache, const char *key,
                         uint64_t seed, struct error *err);
/* Loads the next study into the zeroed @study, and sets *@stored to whether the folder held it
 * already. If not, this first measures the commit that @search wants, on the workloads that match
 * @only. Fails if the study's compiler is not that of the first study. */
bool bisect_studies_take(struct bisect_studies *studies, struct study *study, bool *stored,
                         const struct search *search, const struct strlist *only,
                         struct error *err);
/* Adds a profile of the workload @glob to the study in @dir, and loads that into the zeroed @study.
 * *@profile points into it. The caller sets @quick if the workload is short enough for Valgrind.
 * Otherwise instructions are never counted. */
bool bisect_studies_profile(const struct bisect_studies *studies, struct study *study,
                            const struct profile **profile, const char *dir, const char *glob,
                            bool quick, struct error *err);
/* Stores the JSON @result, which marks the bisection as finished. */
bool bisect_studies_finish(const struct bisect_studies *studies, const char *result,
                           struct error *err);
void bisect_studies_release(struct bisect_studies *studies);
