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

/* The folds' fits are made side by side, since the compiler then turns each loop over the folds
 * into vector instructions. Reports and the stopping rule spend most of their time here. */

struct quarter_effects {
    double of[QUARTERS][FOLDS];
    double fitted[FOLDS];           /* degrees of freedom */
    double counts[QUARTERS][FOLDS]; /* of the units that the fit learns from */
};

struct unit {
    const uint8_t *quarters; /* for each function */
    double residuals[FOLDS]; /* that for its own fold means nothing */
    /* The residuals, clipped and with one function's effects put back in; 0 for its own fold. */
    double values[FOLDS];
};

struct fit {
    struct unit *units;
    size_t count;
    double *scratch;
    double weights[FOLDS][FOLDS]; /* of a fold's units in each fit: 0 in its own, and otherwise 1 */
    double counts[FOLDS];         /* of the units that each fit learns from */
    double limits[FOLDS];         /* the size beyond which residuals are clipped */
    double squares[FOLDS], means[FOLDS]; /* of the units' values */
    bool values_are_plain; /* they are current, and serve for each function that has no effect */
};

static void add_folds(double *restrict sums, const double *restrict more)
{
#pragma GCC unroll 5
    for (size_t fold = 0; fold < FOLDS; fold++)
        sums[fold] += more[fold];
}

/* Centres the residuals of one @fold's fit, and sets its limit. */
static void centre(struct fit *fit, size_t fold)
{
    size_t count = 0;
    for (size_t u = 0; u < fit->count; u++)
        if (u % FOLDS != fold)
            fit->scratch[count++] = fit->units[u].residuals[fold];
    double middle = numeric_trim(fit->scratch, count, count / 5).mean;
    for (size_t u = 0; u < fit->count; u++)
        fit->units[u].residuals[fold] -= middle;
    for (size_t i = 0; i < count; i++)
        fit->scratch[i] = fabs(fit->scratch[i] - middle);
    fit->limits[fold] = clip_sds * sd_per_median_deviation * numeric_median(fit->scratch, count);
}

static void take_values(struct fit *fit, size_t function, const struct quarter_effects *effects)
{
    double squares[FOLDS] = {0}, means[FOLDS] = {0};
    for (size_t u = 0; u < fit->count; u++) {
        struct unit *restrict unit = &fit->units[u];
        const double *of = effects->of[unit->quarters[function]],
                     *weights = fit->weights[u % FOLDS];
        for (size_t fold = 0; fold < FOLDS; fold++) {
            /* fmin() and fmax() are calls. */
            double limit = fit->limits[fold], capped = MIN(unit->residuals[fold], limit);
            double value = weights[fold] * (MAX(-limit, capped) + of[fold]);
            unit->values[fold] = value;
            squares[fold] += value * value;
            means[fold] += value / fit->counts[fold];
        }
    }
    memcpy(fit->squares, squares, sizeof(squares));
    memcpy(fit->means, means, sizeof(means));
}

/* Sets a @fold's effects to the means of the quarters, shrunk as James and Stein do. */
static void estimate_effects(struct quarter_effects *effects, const struct fit *fit,
                             double sums[QUARTERS][FOLDS], size_t fold)
{
    double of[QUARTERS], count = fit->counts[fold], mean = fit->means[fold], between = 0, seen = 0;
    for (size_t q = 0; q < QUARTERS; q++) {
        double own = effects->counts[q][fold];
        of[q] = own > 0 ? sums[q][fold] / own - mean : 0;
        between += own * of[q] * of[q];
        seen += own > 0;
    }
    double noise =
        (seen - 1) * (fit->squares[fold] - count * mean * mean - between) / (count - seen);
    double kept = seen > 1 && between > 0 ? fmin(fmax(0, 1 - hurdle * noise / between), 1) : 0;
    effects->fitted[fold] = kept * (seen - 1);
    size_t step = effects->counts[1][fold] + effects->counts[3][fold] > 0 ? 1 : 2;
    double expected = 0;
    for (size_t q = 0; q < QUARTERS; q += step)
        expected += of[q] * (double)step / QUARTERS;
    for (size_t q = 0; q < QUARTERS; q++)
        effects->of[q][fold] = q % step ? 0 : kept * (of[q] - expected);
}

static bool has_effect(const struct quarter_effects *effects)
{
    bool any = false;
    for (size_t fold = 0; fold < FOLDS; fold++)
        any |= effects->fitted[fold] > 0;
    return any;
}

/* Fits one function to what the others leave. */
static void refit(struct fit *fit, size_t function, struct quarter_effects *effects)
{
    const struct quarter_effects before = *effects;
    if (!fit->values_are_plain || has_effect(&before))
        take_values(fit, function, &before);
    double sums[QUARTERS][FOLDS] = {0};
    for (const struct unit *unit = fit->units; unit < fit->units + fit->count; unit++)
        add_folds(sums[unit->quarters[function]], unit->values);
    for (size_t fold = 0; fold < FOLDS; fold++)
        estimate_effects(effects, fit, sums, fold);
    fit->values_are_plain = !has_effect(&before) && !has_effect(effects);
    if (fit->values_are_plain)
        return;
    double changes[QUARTERS][FOLDS];
    for (size_t q = 0; q < QUARTERS; q++)
        for (size_t fold = 0; fold < FOLDS; fold++)
            changes[q][fold] = before.of[q][fold] - effects->of[q][fold];
    for (struct unit *unit = fit->units; unit < fit->units + fit->count; unit++)
        add_folds(unit->residuals, changes[unit->quarters[function]]);
}

static void count_quarters(struct quarter_effects *effects, const struct fit *fit, size_t function)
{
    size_t all[QUARTERS] = {0}, own[QUARTERS][FOLDS] = {0};
    for (size_t u = 0; u < fit->count; u++) {
        all[fit->units[u].quarters[function]]++;
        own[fit->units[u].quarters[function]][u % FOLDS]++;
    }
    for (size_t q = 0; q < QUARTERS; q++)
        for (size_t fold = 0; fold < FOLDS; fold++)
            effects->counts[q][fold] = (double)(all[q] - own[q][fold]);
}

/* No unit has a say in its own adjustment, so the fit cannot flatter the spread. */
static void solve(struct fit *fit, struct quarter_effects *effects, size_t functions)
{
    for (size_t u = 0; u < fit->count; u++)
        for (size_t fold = 0; fold < FOLDS; fold++)
            fit->counts[fold] += fit->weights[u % FOLDS][fold] = u % FOLDS != fold;
    for (size_t f = 0; f < functions; f++)
        count_quarters(&effects[f], fit, f);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t fold = 0; fold < FOLDS; fold++)
            centre(fit, fold);
        fit->values_are_plain = false;
        for (size_t f = 0; f < functions; f++)
            refit(fit, f, &effects[f]);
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
    AUTO_FREE struct unit *rows = xcalloc(units, sizeof(*rows));
    AUTO_FREE double *scratch = xcalloc(units, sizeof(double));
    AUTO_FREE struct quarter_effects *effects = xcalloc(functions, sizeof(*effects));
    for (size_t u = 0; u < units; u++) {
        double mean = 0;
        for (size_t i = starts[u]; i < starts[u + 1]; i++)
            mean += pairs[i].log_ratio / (double)(starts[u + 1] - starts[u]);
        for (size_t fold = 0; fold < FOLDS; fold++)
            rows[u].residuals[fold] = mean;
        rows[u].quarters = quarters + starts[u] * functions;
    }
    solve(&(struct fit){rows, units, .scratch = scratch}, effects, functions);
    for (size_t u = 0; u < units; u++)
        for (size_t i = starts[u]; i < starts[u + 1]; i++)
            for (size_t f = 0; f < functions; f++)
                pairs[i].log_ratio -= effects[f].of[quarters[i * functions + f]][u % FOLDS];
    double fitted = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        for (size_t f = 0; f < functions; f++)
            fitted += effects[f].fitted[fold] / FOLDS;
    /* The folds learn from each other, so their errors are correlated beyond their spread. */
    return sqrt(1 + fitted / (double)units);
}
