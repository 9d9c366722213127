#include "analysis/findings/doubts.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/findings/time_proof.h"
#include "analysis/stats/totals.h"
#include "analysis/study/codes.h"
#include "analysis/study/pairing.h"

/* The chances, for a whole study, that the machine's spikes pass for a cost or for a gain. */
static const double worse_alpha = 0.025, better_alpha = 0.01;
static const double max_work_factor = 4;

void doubts_apply(struct figure *figure)
{
    if (figure->verdict == VERDICT_NEGLIGIBLE)
        figure->verdict = VERDICT_INCONCLUSIVE;
    figure->more_pairs = NAN;
}

void doubts_apply_to(struct comparison *comparison, const struct notes *doubts)
{
    doubts_apply(&comparison->figure);
    if (!comparison->reason && comparison->figure.verdict == VERDICT_INCONCLUSIVE)
        comparison->reason = note_copy(doubts->items);
}

/* Only workloads that are noisy enough for a gap to matter share the chance of a false alarm. */
static void test_totals(struct findings *findings, size_t side)
{
    double least_gap = findings->margin_pct / 200, tests = 0;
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
    }
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        if (!(fabs(all[w].gap) > fmax(least_gap, 1.5 * all[w].spread)))
            continue;
        const struct figure *figure = &workload->sides[side].unadjusted;
        AUTO(pairing) pairing = findings_primary_pairs(workload, side);
        double chance = totals_chance(pairing.pairs, pairing.count, figure->estimate.value);
        if (chance * fmax(tests, 1) > (all[w].gap > 0 ? worse_alpha : better_alpha))
            continue;
        struct note *note = NOTE(CODE_TOTAL_DIFFERS, "side", findings_label(findings, side));
        note_with(note, "total_pct", "%+.1f", workload->sides[side].total_pct);
        note_with(note, "typical_pct", "%+.1f", figure->interval.change_pct);
        notes_add(&workload->sides[side].doubts, note);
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

static void doubt_workload(struct workload_findings *workload, size_t side, double margin_pct)
{
    const struct workload_record *record = workload->record;
    struct side_findings *own = &workload->sides[side];
    if (time_is_too_little(record))
        notes_add(&own->doubts, time_little_rebuilt(record, workload->rebuilt_pct));
    if (record->undercounted && (note_is(record->undercounted, CODE_LEFT_BUSY) ||
                                 text_equal(own->metrics[0].metric, "cpu_time")))
        notes_add(&own->doubts, note_copy(record->undercounted));
    if (note_is(record->schedule_reason, CODE_WORKS_BY_CLOCK) ||
        (record->clock && reports_duration(record, own)))
        notes_add(&own->doubts, NOTE(CODE_MAY_RUN_BY_CLOCK));
    struct note *const more[] = {find_waiting(own, workload->rebuilt_pct, margin_pct),
                                 find_other_work(record, own)};
    for (size_t i = 0; i < COUNT_OF(more); i++)
        if (more[i])
            notes_add(&own->doubts, more[i]);
}

void doubts_find(struct findings *findings, size_t side)
{
    test_totals(findings, side);
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_findings *workload = &findings->workloads[w];
        struct side_findings *own = &workload->sides[side];
        if (!own->metrics[0].figure.pairs)
            continue;
        doubt_workload(workload, side, findings->margin_pct);
        if (!own->doubts.count)
            continue;
        doubts_apply(&own->default_link);
        doubts_apply(&own->unadjusted);
        for (size_t i = 0; i < own->metric_count; i++)
            doubts_apply_to(&own->metrics[i], &own->doubts);
    }
}
