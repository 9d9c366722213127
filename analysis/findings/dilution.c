#include "analysis/findings/dilution.h"

#include "analysis/base/text.h"
#include "analysis/study/pairing.h"

/* With fewer stops, a workload's time in rebuilt code is unknown. */
enum { MIN_STOPS = 8 };

double dilution_cpu_pct(const struct workload_record *record, double sampled_pct)
{
    return record->unsampled && record->stops >= MIN_STOPS
               ? 100 * (double)record->stops_in_rebuilt / (double)record->stops
               : sampled_pct;
}

double dilution_rebuilt_pct(const struct workload_record *record, double sampled_pct)
{
    double pct = dilution_cpu_pct(record, sampled_pct);
    if (!text_equal(record->primary, "wall_time"))
        return pct;
    bool drawn = !record->single_layout;
    double busy = pairing_median(&record->series, "cpu_time", 0, drawn) /
                  pairing_median(&record->series, "wall_time", 0, drawn);
    return busy < 1 ? pct * busy : pct;
}
