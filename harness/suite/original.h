/* Finds the suite with which `fpab replicate` repeats a study. It is the suite that the user names,
 * or the shipped suite if the study's recipes equal it, or else the recipes that the study holds.
 * Nothing is run. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

/* The study to repeat. */
struct original {
    const struct study *study;
    const char *dir;
    const struct strlist *only;   /* globs of the part that is wanted */
    const struct strlist *suites; /* that the user named; may be empty */
};

/* Zero-initialised is empty. */
struct original_suite {
    struct suite suite;
    struct strlist paths;      /* of its files */
    struct strlist only;       /* globs that select what is wanted and can be repeated */
    struct strbuf foreign;     /* commands that came with the study, which the user must approve */
    struct strlist missed;     /* a sentence on each part that cannot be repeated */
    struct strlist sourceless; /* the targets whose local source is not here */
};

/* Fails if no wanted workload can be repeated. */
bool original_suite_find(struct original_suite *found, const struct original *original,
                         const struct cache *cache, struct error *err);
void original_suite_release(struct original_suite *found);

/* Serves as the @find_shipped of a struct ticket_context. */
char *original_find_shipped(const struct study *study, const char *dir, const char *target);
