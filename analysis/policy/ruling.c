#include "analysis/policy/ruling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const ruling_names[] = {"opt-out", "undecided", "keep"};

double ruling_alpha(const struct hearing *hearing)
{
    return ldexp(hearing->alpha / (double)hearing->count, -(int)hearing->doublings);
}

struct interval ruling_interval(const struct hearing *hearing, size_t test)
{
    /* Student's t fits a trimmed mean of few pairs at 95%, but its far tails are too thin. With a
     * fifth fewer degrees of freedom they hold in tests/unit/policy/ruling_test.c. */
    struct estimate estimate = hearing->tests[test].estimate;
    estimate.df = fmax(0.8 * estimate.df, fmin(estimate.df, 1));
    struct interval exact = estimate_interval_at(&estimate, ruling_alpha(hearing));
    /* Adding zero turns -0 into 0. */
    return (struct interval){exact.change_pct, floor(100 * exact.low_pct) / 100,
                             ceil(100 * exact.high_pct) / 100 + 0.0};
}

enum ruling ruling_of(const struct hearing *hearing)
{
    bool within = hearing->count > 0;
    for (size_t i = 0; i < hearing->count; i++) {
        struct interval interval = ruling_interval(hearing, i);
        if (interval.low_pct > hearing->tests[i].budget_pct)
            return RULING_OPT_OUT;
        within &= interval.high_pct <= hearing->tests[i].budget_pct;
    }
    return within ? RULING_KEEP : RULING_UNDECIDED;
}

unsigned ruling_forecast(const struct hearing *hearing)
{
    AUTO(hearing) later = *hearing;
    later.tests = memcpy(xcalloc(hearing->count, sizeof(*later.tests)), hearing->tests,
                         hearing->count * sizeof(*later.tests));
    while (later.doublings++ < MAX_DOUBLINGS) {
        for (size_t i = 0; i < later.count; i++) {
            later.tests[i].estimate.error /= sqrt(2);
            later.tests[i].estimate.df *= 2;
        }
        if (ruling_of(&later) != RULING_UNDECIDED)
            return later.doublings;
    }
    return 0;
}

void hearing_release(struct hearing *hearing)
{
    free(hearing->tests);
}
