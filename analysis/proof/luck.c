#include "analysis/proof/luck.h"

#include <math.h>

#include "analysis/base/text.h"
#include "analysis/proof/origin.h"
#include "analysis/proof/time_proof.h"
#include "analysis/study/codes.h"

/* The default links of the published studies lie within 1.96 of these of their means over layouts
 * 95 times in 100. That includes the luck of the memory that their files lay in. */
static const double usual_luck = 0.0125;
/* The same for a program that is one small loop, whose place in a cache line decides its speed. */
static const double loop_luck = 0.125;

double luck_loop_pct(const struct workload_record *workload, size_t side)
{
    double pct = 0;
    for (size_t i = 0; i < 2 && side < workload->side_count; i++) {
        const struct time_split *split = &workload->sides[i ? side : 0].time;
        pct = fmax(pct, time_share_pct(split, split->in_hottest_lines));
    }
    return pct;
}

/* These count what the program does, and not how fast. */
static bool is_free_of_luck(const char *metric)
{
    return text_fits("@(instructions|branches|page_faults|max_rss|context_switches)", metric);
}

bool luck_of_link_counts(const struct plan *plan, const struct workload_record *workload)
{
    return workload->single_layout && origin_rules_of(plan)->about_frames;
}

double luck_of(const struct plan *plan, const struct workload_record *workload, const char *metric,
               size_t side)
{
    if (is_free_of_luck(metric))
        return 0;
    if (luck_of_link_counts(plan, workload))
        return hypot(usual_luck, loop_luck * pow(luck_loop_pct(workload, side) / 100, 2));
    return notes_find(&workload->warnings, CODE_MEMORY_FIXED) ? usual_luck : 0;
}
