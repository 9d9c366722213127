/* Says how a package gets or loses frame pointers in a distribution's packaging, and whether that
 * distribution has them by default. docs/reviewers.md says what the lines were checked against. */
#pragma once

#include "analysis/decide/decision.h"

/* What --distro takes. NULL ends the list. */
extern const char *const distribution_names[];

struct packaging_style;

/* The distribution that a ticket is meant for. It borrows its name. */
struct distribution {
    const char *name; /* for printing; NULL if nothing is known */
    const struct packaging_style *style;
    enum frames frames; /* what it does by default; FRAMES_DEFAULT if that is not known */
    const char *family; /* what to print before a @name that is a code name, or NULL */
};

/* The current release of one of the distribution_names. */
struct distribution distribution_named(const char *name);
/* The release of the root in which @target was built, or else the system of its machine. */
struct distribution distribution_of(const struct study *study, const struct target_record *target);

/* What a ticket asks of the packaging. */
struct packaging_advice {
    const char *request; /* for the title, as in "turn frame pointers on" */
    char *text;          /* says what is built today, and what to do with the @lines */
    const char *lines;   /* to be copied */
};

struct packaging_advice packaging_advice_for(const struct decision *decision,
                                             const struct distribution *distribution);
void packaging_advice_release(struct packaging_advice *advice);
