#include "analysis/stats/offsets.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

enum { QUARTERS = 4, FOLDS = 10, SWEEPS = 3 };

/* Residuals count up to this many standard deviations, so that spikes teach nothing. */
static const double clip_sds = 2;
/* Effects must be this many times what noise alone would give: most functions have none, and an
 * effect that is only noise widens the interval. */
static const double hurdle = 2.5;
static const double sd_per_median_deviation = 1.4826;

struct quarter_effects {
    double of[QUARTERS];
    double fitted; /* degrees of freedom */
};

/* What a fit learns from: one row for each unit outside its fold. */
struct fit {
    const uint8_t **rows;
    double *residuals;
    double *scratch;
    size_t count;
    struct quarter_effects *effects; /* for each function */
};

/* Centres the residuals, and returns the size beyond which they are clipped. */
static double centre(struct fit *fit)
{
    double middle = numeric_trim(fit->residuals, fit->count, fit->count / 5).mean;
    for (size_t i = 0; i < fit->count; i++)
        fit->scratch[i] = fabs(fit->residuals[i] -= middle);
    return clip_sds * sd_per_median_deviation * numeric_median(fit->scratch, fit->count);
}

/* The means of its quarters, shrunk as James and Stein do. */
static struct quarter_effects estimate_effects(const struct fit *fit, size_t function, double limit)
{
    double sums[QUARTERS] = {0}, counts[QUARTERS] = {0}, squares = 0, mean = 0;
    for (size_t i = 0; i < fit->count; i++) {
        uint8_t quarter = fit->rows[i][function];
        /* A report spends most of its time here, and fmin() and fmax() are calls. */
        double clipped = MAX(-limit, MIN(fit->residuals[i], limit));
        double value = clipped + fit->effects[function].of[quarter];
        sums[quarter] += value;
        counts[quarter]++;
        squares += value * value;
        mean += value / (double)fit->count;
    }
    struct quarter_effects effects = {0};
    double between = 0, seen = 0;
    for (size_t q = 0; q < QUARTERS; q++) {
        effects.of[q] = counts[q] > 0 ? sums[q] / counts[q] - mean : 0;
        between += counts[q] * effects.of[q] * effects.of[q];
        seen += counts[q] > 0;
    }
    double count = (double)fit->count;
    double noise = (seen - 1) * (squares - count * mean * mean - between) / (count - seen);
    double kept = seen > 1 && between > 0 ? fmin(fmax(0, 1 - hurdle * noise / between), 1) : 0;
    effects.fitted = kept * (seen - 1);
    size_t step = counts[1] + counts[3] > 0 ? 1 : 2;
    double expected = 0;
    for (size_t q = 0; q < QUARTERS; q += step)
        expected += effects.of[q] * (double)step / QUARTERS;
    for (size_t q = 0; q < QUARTERS; q++)
        effects.of[q] = q % step ? 0 : kept * (effects.of[q] - expected);
    return effects;
}

/* Fits one function at a time to what the others leave. */
static void solve(struct fit *fit, size_t functions)
{
    memset(fit->effects, 0, functions * sizeof(*fit->effects));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double limit = centre(fit);
        for (size_t f = 0; f < functions; f++) {
            struct quarter_effects before = fit->effects[f];
            fit->effects[f] = estimate_effects(fit, f, limit);
            bool matters = before.fitted > 0 || fit->effects[f].fitted > 0;
            for (size_t i = 0; matters && i < fit->count; i++)
                fit->residuals[i] +=
                    before.of[fit->rows[i][f]] - fit->effects[f].of[fit->rows[i][f]];
        }
    }
}

double offsets_adjust(struct pair_ratio *pairs, size_t count, const uint8_t *quarters,
                      size_t functions)
{
    AUTO_FREE size_t *starts = xcalloc(count + 1, sizeof(*starts));
    size_t units = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || pairs[i].unit != pairs[i - 1].unit)
            starts[units++] = i;
    starts[units] = count;
    if (units < MIN_UNITS_TO_ADJUST || !functions)
        return 1;
    AUTO_FREE double *means = xcalloc(units, sizeof(*means));
    for (size_t u = 0; u < units; u++)
        for (size_t i = starts[u]; i < starts[u + 1]; i++)
            means[u] += pairs[i].log_ratio / (double)(starts[u + 1] - starts[u]);
    AUTO_FREE const uint8_t **rows = xcalloc(units, sizeof(*rows));
    AUTO_FREE double *residuals = xcalloc(units, sizeof(double));
    AUTO_FREE double *scratch = xcalloc(units, sizeof(double));
    AUTO_FREE struct quarter_effects *effects = xcalloc(functions, sizeof(*effects));
    struct fit fit = {rows, residuals, scratch, 0, effects};
    double fitted = 0;
    /* No unit has a say in its own adjustment, so the fit cannot flatter the spread. */
    for (size_t fold = 0; fold < FOLDS; fold++) {
        fit.count = 0;
        for (size_t u = 0; u < units; u++)
            if (u % FOLDS != fold) {
                fit.rows[fit.count] = quarters + starts[u] * functions;
                fit.residuals[fit.count++] = means[u];
            }
        solve(&fit, functions);
        for (size_t f = 0; f < functions; f++)
            fitted += fit.effects[f].fitted / FOLDS;
        for (size_t u = fold; u < units; u += FOLDS)
            for (size_t i = starts[u]; i < starts[u + 1]; i++)
                for (size_t f = 0; f < functions; f++)
                    pairs[i].log_ratio -= fit.effects[f].of[quarters[i * functions + f]];
    }
    /* The folds learn from each other, so their errors are correlated beyond their spread. */
    return sqrt(1 + fitted / (double)units);
}
