/* Where the time went while a study was made. It is a guide to what is slow, and no evidence: no
 * figure depends on it, and the seal does not cover its file. */
#pragma once

#include "analysis/base/json.h"

#define PHASES_FILE "phases.json"

enum phase {
    PHASE_FETCH,   /* getting and unpacking sources */
    PHASE_ROOT,    /* making clean roots, and installing into them */
    PHASE_BUILD,   /* building, and finding builds in the cache */
    PHASE_WAIT,    /* waiting for another fpab's cores or locks */
    PHASE_PROBE,   /* runs that are not meant as samples, and whatever is in no other phase */
    PHASE_LAYOUTS, /* making layouts */
    PHASE_PAIRS,   /* running, judging and storing samples */
    PHASES
};

extern const char *const phase_names[PHASES];

/* Wall seconds, which never overlap. */
struct phases {
    bool known; /* false unless all of the study's time was counted */
    double seconds[PHASES];
};

/* Adds @more to @sum, which is then known only if both were. */
void phases_add(struct phases *sum, const struct phases *more);
double phases_total(const struct phases *phases);
/* An object with a key for each phase, or null. */
json *phases_json(const struct phases *phases);
/* Those of the study in @dir. They are unknown if its file is missing or damaged. */
struct phases phases_load(const char *dir);
/* Replaces the file in @dir, unless @dir is NULL or @phases are unknown. It does not wait for the
 * disk. A failure leaves the file as it was, and is no reason to end a study. */
void phases_store(const struct phases *phases, const char *dir);
