#include "analysis/findings/waits.h"

#include <math.h>

#include "analysis/base/numbers.h"
#include "analysis/stats/numeric.h"
#include "analysis/stats/totals.h"
#include "analysis/study/pairing.h"

/* The chance, for one workload and each direction, that noise passes for waiting. */
static const double alpha = 0.001;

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
    struct interval interval = estimate_interval_at(estimate, 2 * alpha);
    return sign > 0 ? interval.low_pct > 0 : interval.high_pct < 0;
}

struct waits waits_compare(const struct workload_record *workload, size_t side, double margin_pct)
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
        totals_chance(gaps.pairs, gaps.count, usual) < 10 * alpha)
        return waits_of(total_wall, total_cpu);
    return (struct waits){0};
}
