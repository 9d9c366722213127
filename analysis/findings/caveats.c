#include "analysis/findings/caveats.h"

#include <math.h>

#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/findings/dilution.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"
#include "analysis/stats/totals.h"
#include "analysis/study/codes.h"
#include "analysis/study/method.h"

/* The chance, for one workload and each direction, that noise passes for waiting. */
static const double waits_alpha = 0.001;

/* Whether one side spends longer off the CPU than the other, which its CPU time cannot show. */
struct waits {
    int direction; /* 1 if the side waits longer than the baseline, -1 if less, and otherwise 0 */
    double wall_pct, cpu_pct; /* the typical changes, or those of the totals if only they show it */
};

/* How far the @wall time has moved beyond what the @cpu time explains. A server with a slow client
 * changes its CPU time and not its wall time, and that is no difference in waiting. */
static double excess(double wall, double cpu)
{
    return wall - fmax(fmin(wall, fmax(cpu, 0)), fmin(cpu, 0));
}

static struct waits waits_of(double wall, double cpu)
{
    return (struct waits){excess(wall, cpu) > 0 ? 1 : -1, 100 * expm1(wall), 100 * expm1(cpu)};
}

/* Whether the whole interval of @estimate lies on the side of zero that @sign has. */
static bool is_sure(const struct estimate *estimate, double sign)
{
    struct interval interval = estimate_interval_at(estimate, 2 * waits_alpha);
    return sign > 0 ? interval.low_pct > 0 : interval.high_pct < 0;
}

/* A difference counts from half the margin on, since a side's waits go on while it is stopped in
 * lockstep, and so show only by half. */
static struct waits waits_compare(const struct workload_record *workload, size_t side,
                                  double margin_pct)
{
    const struct quotient of = {.side = side};
    AUTO(pairing) walls = pairing_of(workload, "wall_time", of, !workload->single_layout);
    AUTO(pairing) gaps = pairing_of(workload, "cpu_time", of, !workload->single_layout);
    if (!walls.count || walls.count != gaps.count)
        return (struct waits){0};
    AUTO(estimate) wall = estimate_pairs(walls.pairs, walls.count);
    AUTO(estimate) cpu = estimate_pairs(gaps.pairs, gaps.count);
    double total_wall = totals_of(walls.pairs, walls.count, 0).log_ratio,
           total_cpu = totals_of(gaps.pairs, gaps.count, 0).log_ratio;
    AUTO(numbers) each_gap = {0};
    for (size_t i = 0; i < gaps.count; i++) {
        gaps.pairs[i].log_ratio = walls.pairs[i].log_ratio - gaps.pairs[i].log_ratio;
        numbers_add(&each_gap, gaps.pairs[i].log_ratio);
    }
    AUTO(estimate) gap = estimate_pairs(gaps.pairs, gaps.count);
    double least = margin_pct / 200, typical = excess(wall.value, cpu.value);
    /* The gap is free of what layouts do to both times. */
    if (fabs(typical) > least && is_sure(&gap, typical) &&
        (gap.value * cpu.value >= 0 || fabs(cpu.value) < fabs(typical) || is_sure(&wall, typical)))
        return waits_of(wall.value, cpu.value);
    /* A wait that strikes in some runs only is trimmed away, or leaves the interval wide. */
    double usual = numeric_median(each_gap.items, each_gap.count);
    if (excess(total_wall, total_cpu) > 2 * least &&
        totals_of(gaps.pairs, gaps.count, usual).gap > 2 * least &&
        totals_chance(gaps.pairs, gaps.count, usual, 10 * waits_alpha) < 10 * waits_alpha)
        return waits_of(total_wall, total_cpu);
    return (struct waits){0};
}

enum { MIN_UNITS_EACH_STATE = 8 };
/* Less than this is the gauge's own jitter. */
static const double min_slowdown = 1.05;
/* The chance, for a whole study, of a note where the cost does not depend on the host. */
static const double host_alpha = 0.05;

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

static struct host_state split_by_gauge(const struct workload_findings *workload, size_t side,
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

/* Finds the costs that depend on how busy the host was. A workload's pairs are split by the
 * readings of the speed gauge, and the two parts are compared. */
static void find_host_states(struct findings *findings, size_t side)
{
    double tests = 0;
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        workload->sides[side].host = split_by_gauge(workload, side, findings->margin_pct);
        tests += (double)(findings->side_count - 1) * workload->sides[side].host.varied;
    }
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct host_state *state = &findings->workloads[w].sides[side].host;
        if (!state->varied)
            continue;
        struct estimate gap = geomean_ratio(&state->busy.estimate, &state->quiet.estimate);
        struct interval interval = estimate_interval_at(&gap, host_alpha / tests);
        state->depends = interval.low_pct > 0 || interval.high_pct < 0;
    }
}

/* The chances, for a whole study, that the machine's spikes pass for a cost or for a gain. */
static const double worse_alpha = 0.025, better_alpha = 0.01;
static const double max_work_factor = 4, least_spike = 0.08;

/* The published studies' largest gain is 3%, and their largest cost 12%. */
static const double max_gain_pct = 10, max_unchecked_cost_pct = 35;

enum {
    NOT_NEGLIGIBLE = VERDICT_BIT(VERDICT_NEGLIGIBLE),
    NOT_FASTER = NOT_NEGLIGIBLE | VERDICT_BIT(VERDICT_FASTER),
    NOT_SLOWER = NOT_NEGLIGIBLE | VERDICT_BIT(VERDICT_SLOWER),
};

void caveats_apply(struct comparison *comparison, const struct side_findings *side)
{
    figure_withhold(&comparison->figure, side->withheld);
    if (!comparison->reason && comparison->figure.verdict == VERDICT_INCONCLUSIVE)
        comparison->reason = note_copy(side->caveats.items);
}

/* Takes @caveat over, unless it is NULL. The one that withholds most comes first. */
static void add_caveat(struct side_findings *own, struct note *caveat, verdict_set withheld)
{
    if (!caveat)
        return;
    notes_append(&own->caveats, caveat);
    if (withheld > own->withheld) {
        struct note last = own->caveats.items[own->caveats.count - 1];
        own->caveats.items[own->caveats.count - 1] = own->caveats.items[0];
        own->caveats.items[0] = last;
    }
    own->withheld |= withheld;
}

/* A cost may strike too seldom for a test to tell. But the machine's spikes would hit the baseline
 * too, in this workload and in most others, and they hardly touch CPU time. */
static bool is_lopsided(const struct comparison *primary, const struct totals *totals,
                        double margin_pct)
{
    return totals->gap > 2 * margin_pct / 100 && totals->baseline_outlier < least_spike &&
           primary->figure.units >= MIN_UNITS_TO_STOP && text_equal(primary->metric, "cpu_time");
}

/* Only workloads that are noisy enough for a gap to matter share the chance of a false alarm. */
static void test_totals(struct findings *findings, size_t side)
{
    double least_gap = findings->margin_pct / 200, tests = 0;
    long spiky_less_calm = 0;
    AUTO_FREE struct totals *all = xcalloc(findings->workload_count, sizeof(*all));
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        const struct figure *figure = &workload->sides[side].unadjusted;
        if (!figure->pairs)
            continue;
        AUTO(pairing) pairing = findings_primary_pairs(workload, side);
        all[w] = totals_of(pairing.pairs, pairing.count, figure->estimate.value);
        workload->sides[side].total_pct = 100 * expm1(all[w].log_ratio);
        tests += (double)(findings->side_count - 1) * (4 * all[w].spread > least_gap);
        spiky_less_calm += all[w].baseline_outlier < least_spike ? -1 : 1;
    }
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        bool lopsided = spiky_less_calm < 0 && is_lopsided(findings_primary(workload, side),
                                                           &all[w], findings->margin_pct);
        if (!lopsided && !(fabs(all[w].gap) > fmax(least_gap, 1.5 * all[w].spread)))
            continue;
        const struct figure *figure = &workload->sides[side].unadjusted;
        AUTO(pairing) pairing = findings_primary_pairs(workload, side);
        double alpha = all[w].gap > 0 ? worse_alpha : better_alpha, shares = fmax(tests, 1);
        if (!lopsided && shares * totals_chance(pairing.pairs, pairing.count,
                                                figure->estimate.value, alpha / shares) >
                             alpha)
            continue;
        struct note *note = NOTE(CODE_TOTAL_DIFFERS, "side", findings_label(findings, side));
        note_with(note, "total_pct", "%+.1f", workload->sides[side].total_pct);
        note_with(note, "typical_pct", "%+.1f", figure->interval.change_pct);
        add_caveat(&workload->sides[side], note, all[w].gap > 0 ? NOT_FASTER : NOT_NEGLIGIBLE);
    }
}

static const struct comparison *find_metric(const struct side_findings *own, const char *metric)
{
    for (size_t i = 0; i < own->metric_count; i++)
        if (text_equal(own->metrics[i].metric, metric) && own->metrics[i].figure.pairs)
            return &own->metrics[i];
    return NULL;
}

/* Sleeping and pacing fill the wall clock's time, and take up what the code has lost. */
static struct note *find_waiting(const struct side_findings *own, double rebuilt_pct,
                                 double margin_pct)
{
    const struct comparison *wall = find_metric(own, "wall_time"),
                            *cpu = find_metric(own, "cpu_time");
    if (wall != own->metrics || !cpu)
        return NULL;
    double busy = cpu->baseline_median / wall->baseline_median;
    double cpu_pct = cpu->figure.interval.change_pct;
    bool diluted = rebuilt_pct * busy < MIN_REBUILT_PCT && rebuilt_pct >= MIN_REBUILT_PCT,
         cpu_rose_more = cpu_pct > margin_pct && cpu_pct > wall->figure.interval.high_pct;
    if (!diluted && !cpu_rose_more)
        return NULL;
    struct note *note = note_with(NOTE(CODE_HIDDEN_BY_WAITING), "busy_pct", "%.0f", 100 * busy);
    return note_with(note, "cpu_change_pct", "%+.1f", cpu_pct);
}

/* The samples stand for the pairs only if the workload did about as much in both. */
static struct note *find_other_work(const struct workload_record *record,
                                    const struct side_findings *own)
{
    const struct comparison *cpu = find_metric(own, "cpu_time");
    const struct time_split *split = &record->sides[0].time;
    double sampled_ms = 1e3 * split->cpu_s,
           timed_ms = cpu && split->frequency ? 1e-6 * cpu->baseline_median : NAN;
    if (!(fmax(sampled_ms / timed_ms, timed_ms / sampled_ms) > max_work_factor))
        return NULL;
    return note_with(note_with(NOTE(CODE_WORK_CHANGED), "sampled_ms", "%.1f", sampled_ms),
                     "timed_ms", "%.1f", timed_ms);
}

/* A time that is much of a run's own is how long it took, and no rate. */
static bool reports_duration(const struct workload_record *record, const struct side_findings *own)
{
    static const char *const units[] = {"@(ns|nsec?(s))", "@(us|usec?(s))", "@(ms|msec?(s))",
                                        "@(s|sec?(ond)?(s))"};
    const struct reported_metric *reported = workload_reported(record, record->primary);
    double wall_ns = pairing_median(&record->series, "wall_time", 0, !record->single_layout);
    for (size_t i = 0; reported && i < COUNT_OF(units); i++)
        if (text_fits(units[i], reported->unit))
            return own->metrics[0].baseline_median * pow(1000, (double)i) > wall_ns / 4;
    return false;
}

static void check_waits(const struct workload_record *record, struct side_findings *own,
                        size_t side, const struct findings *findings)
{
    const char *metric = own->metrics[0].metric;
    if (text_equal(metric, "wall_time") || workload_reported(record, metric) || record->unpaired)
        return;
    struct waits waits = waits_compare(record, side, findings->margin_pct);
    if (!waits.direction)
        return;
    struct note *note = NOTE(CODE_WAITS_DIFFER, waits.direction > 0 ? "longer" : "shorter",
                             findings_label(findings, side));
    note_with(note, "wall_change_pct", "%+.1f", waits.wall_pct);
    add_caveat(own, note_with(note, "cpu_change_pct", "%+.1f", waits.cpu_pct),
               waits.direction > 0                       ? NOT_FASTER
               : waits.wall_pct < 0 && waits.cpu_pct > 0 ? NOT_SLOWER
                                                         : NOT_NEGLIGIBLE);
}

/* Older studies tell only by the hashes of standard output. */
static bool results_agree(const struct workload_record *record, size_t side)
{
    AUTO_FREE char *of_nothing = hash_of_text("");
    const char *printed = side < record->side_count ? record->sides[side].output_sha256 : NULL;
    return record->results_compared || (printed && !text_equal(printed, of_nothing) &&
                                        text_equal(printed, record->sides[0].output_sha256));
}

/* A side that stops half-way in silence looks like a huge effect. */
static void check_size(const struct workload_record *record, struct side_findings *own, size_t side,
                       const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    const struct side_facts *baseline = &plan->sides[0], *other = &plan->sides[side];
    const struct comparison *primary = &own->metrics[0];
    if (!method_of(plan)->about_frames || !side_facts_same_extras(baseline, other) ||
        text_equal(primary->metric, "context_switches"))
        return;
    bool is_swapped = baseline->frames == FRAMES_ON && other->frames != FRAMES_ON;
    double low = log1p(primary->figure.interval.low_pct / 100),
           high = log1p(primary->figure.interval.high_pct / 100),
           least_cost = is_swapped ? -high : low, most_cost = is_swapped ? -low : high,
           cost = (is_swapped ? -1 : 1) * primary->figure.estimate.value;
    const char *code =
        most_cost < 0 && cost < log1p(-max_gain_pct / 100) ? CODE_GAIN_TOO_LARGE
        : least_cost > log1p(max_unchecked_cost_pct / 100) && !results_agree(record, side)
            ? CODE_COST_UNCHECKED
            : NULL;
    if (code)
        add_caveat(own,
                   note_with(NOTE(code, "side", findings_label(findings, side)), "change_pct",
                             "%+.0f", primary->figure.interval.change_pct),
                   NOT_FASTER | NOT_SLOWER);
}

static struct note *find_dilution(const struct workload_findings *workload)
{
    const struct workload_record *record = workload->record;
    if (time_is_too_little(record))
        return time_little_rebuilt(record, workload->rebuilt_pct);
    if (!record->unsampled)
        return NULL;
    double pct = dilution_cpu_pct(record, workload->rebuilt_pct);
    return isnan(pct)              ? NOTE(CODE_TIME_UNSEEN)
           : pct < MIN_REBUILT_PCT ? time_little_rebuilt(record, pct)
                                   : NULL;
}

static void check_workload(struct workload_findings *workload, size_t side,
                           const struct findings *findings)
{
    const struct workload_record *record = workload->record;
    struct side_findings *own = &workload->sides[side];
    add_caveat(own, find_dilution(workload), NOT_NEGLIGIBLE);
    add_caveat(own, note_copy(notes_find(&record->warnings, CODE_OFTEN_STOPPED)), NOT_NEGLIGIBLE);
    if (record->undercounted && (note_is(record->undercounted, CODE_LEFT_BUSY) ||
                                 text_equal(own->metrics[0].metric, "cpu_time")))
        add_caveat(own, note_copy(record->undercounted), NOT_FASTER);
    if (note_is(record->schedule_reason, CODE_WORKS_BY_CLOCK) ||
        (record->clock && reports_duration(record, own)))
        add_caveat(own, NOTE(CODE_MAY_RUN_BY_CLOCK), NOT_NEGLIGIBLE);
    add_caveat(own, find_waiting(own, workload->rebuilt_pct, findings->margin_pct), NOT_NEGLIGIBLE);
    add_caveat(own, find_other_work(record, own), NOT_NEGLIGIBLE);
    add_caveat(own, note_copy(notes_find(&record->warnings, CODE_VERSIONS_DIFFER)),
               NOT_FASTER | NOT_SLOWER);
    check_waits(record, own, side, findings);
    check_size(record, own, side, findings);
}

void caveats_find(struct findings *findings, size_t side)
{
    find_host_states(findings, side);
    test_totals(findings, side);
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        struct side_findings *own = &workload->sides[side];
        if (!own->metrics[0].figure.pairs)
            continue;
        check_workload(workload, side, findings);
        figure_withhold(&own->default_link, own->withheld);
        figure_withhold(&own->unadjusted, own->withheld);
        for (size_t i = 0; i < own->metric_count; i++)
            caveats_apply(&own->metrics[i], own);
    }
}
