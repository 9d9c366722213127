#include "analysis/findings/host_state.h"

#include "analysis/stats/geomean.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/pairing.h"

enum { MIN_UNITS_EACH_STATE = 8 };
/* Less than this is the gauge's own jitter. */
static const double min_slowdown = 1.05;
/* The chance, for a whole study, of a note where the cost does not depend on the host. */
static const double study_alpha = 0.05;

/* Halfway between the quietest and the busiest, leaving out a twentieth at each end. NaN unless
 * every pair has a reading. */
static double find_boundary(const struct pairing *pairing)
{
    AUTO_FREE double *readings = xcalloc(pairing->count, sizeof(double));
    for (size_t i = 0; i < pairing->count; i++)
        readings[i] = pairing->pairs[i].gauge_ns;
    struct trimmed bulk = numeric_trim(readings, pairing->count, pairing->count / 20);
    return bulk.low > 0 ? sqrt(bulk.low * bulk.high) : NAN;
}

/* Sets *@typical to the median of their readings. */
static struct figure figure_of_state(const struct pair_ratio *pairs, size_t count, double *typical,
                                     double margin_pct)
{
    AUTO(numbers) readings = {0};
    for (size_t i = 0; i < count; i++)
        numbers_add(&readings, pairs[i].gauge_ns);
    *typical = numeric_median(readings.items, readings.count);
    AUTO(estimate) estimate = estimate_pairs(pairs, count);
    return figure_of(&estimate, margin_pct);
}

static struct host_state split(const struct workload_findings *workload, size_t side,
                               double margin_pct)
{
    if (!findings_primary(workload, side)->figure.pairs || workload->record->unpaired)
        return (struct host_state){0};
    AUTO(pairing) pairing = findings_primary_pairs(workload, side);
    double boundary = find_boundary(&pairing), quiet_ns, busy_ns;
    /* The quiet pairs move up in place, since a copy of all would set a large report's memory. */
    AUTO_FREE struct pair_ratio *busy = NULL;
    size_t quiet_count = 0, busy_count = 0;
    for (size_t i = 0; i < pairing.count; i++) {
        struct pair_ratio pair = pairing.pairs[i];
        if (pair.gauge_ns > boundary)
            *ARRAY_PUSH(busy, busy_count) = pair;
        else if (pair.gauge_ns > 0 && pair.gauge_ns <= boundary)
            pairing.pairs[quiet_count++] = pair;
    }
    struct host_state state = {
        .quiet = figure_of_state(pairing.pairs, quiet_count, &quiet_ns, margin_pct),
        .busy = figure_of_state(busy, busy_count, &busy_ns, margin_pct)};
    state.slowdown_pct = 100 * (busy_ns / quiet_ns - 1);
    state.varied = busy_ns >= min_slowdown * quiet_ns &&
                   state.quiet.units >= MIN_UNITS_EACH_STATE &&
                   state.busy.units >= MIN_UNITS_EACH_STATE;
    return state;
}

void host_states_find(struct findings *findings, size_t side)
{
    double tests = 0;
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        workload->sides[side].host = split(workload, side, findings->margin_pct);
        tests += (double)(findings->side_count - 1) * workload->sides[side].host.varied;
    }
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct host_state *state = &findings->workloads[w].sides[side].host;
        if (!state->varied)
            continue;
        struct estimate gap = geomean_ratio(&state->busy.estimate, &state->quiet.estimate);
        struct interval interval = estimate_interval_at(&gap, study_alpha / tests);
        state->depends = interval.low_pct > 0 || interval.high_pct < 0;
    }
}
