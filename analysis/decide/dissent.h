/* Evidence against a package among the results that are in none of its figures: a replicate that
 * failed, or a result of another kind that is over budget. A package with any is not kept. */
#pragma once

#include "analysis/findings/findings.h"

struct dissent {
    const char *obstacle; /* a code; NULL if there is no such evidence */
    const char *cause;    /* as exact as is known */
    const char *study;    /* the name of the one that holds it */
};

/* For target number @target of the @findings, of which that @side is judged by these @terms. */
struct dissent dissent_of(const struct findings *findings, size_t target, size_t side,
                          const struct exception *terms);
