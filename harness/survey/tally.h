/* How often samples found a command in each file. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"

/* Zero-initialised is empty. */
struct tally {
    struct strlist paths;   /* all that it mapped as code; "[...]" for code without a file */
    struct numbers samples; /* for each of them */
    struct index places;
    double ticks; /* all samples, with those that fell in the kernel */
};

void tally_add(struct tally *tally, const char *path, double samples);
void tally_release(struct tally *tally);
