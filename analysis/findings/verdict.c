#include "analysis/findings/verdict.h"

#include <math.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/stopping.h"

const char *const verdict_names[] = {"inconclusive", "negligible", "slower", "faster", "invalid"};

enum verdict verdict_of(const struct interval *interval, double margin_pct)
{
    if (interval->low_pct >= -margin_pct && interval->high_pct <= margin_pct)
        return VERDICT_NEGLIGIBLE;
    if (interval->low_pct > 0)
        return VERDICT_SLOWER;
    return interval->high_pct < 0 ? VERDICT_FASTER : VERDICT_INCONCLUSIVE;
}

double verdict_more_pairs(const struct estimate *estimate, double margin_pct)
{
    double pairs = (double)estimate->pairs;
    if (isnan(estimate->error))
        return fmax(MIN_UNITS_TO_STOP - pairs, 2);
    /* It settles by clearing zero or by fitting the margin, whichever leaves more room. */
    double size = fabs(estimate->value);
    double room = fmax(size, log1p(margin_pct / 100) - size);
    double more = 2;
    while (more < 1e9) {
        double growth = 1 + more / pairs;
        if (numeric_t(estimate->df * growth, estimate_alpha(estimate)) * estimate->error /
                sqrt(growth) <
            room)
            break;
        more = ceil(more * 1.1);
    }
    return more;
}
