/* The suite with which a study is repeated: one that the user names, the shipped one if the study's
 * recipes are that, or else the study's own. Finding it runs nothing. */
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
    struct strlist only;       /* selects from it what is wanted and can be had */
    struct strbuf foreign;     /* the commands, if they are the study's own, and so must be shown */
    struct strlist missed;     /* a sentence on each thing that cannot be had */
    struct strlist sourceless; /* the targets among those */
};

bool original_suite_find(struct original_suite *found, const struct original *original,
                         const struct cache *cache, struct error *err);
void original_suite_release(struct original_suite *found);
