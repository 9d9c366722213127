/* Fixes how many lanes a workload's samples use: by the plan, the machine, its trace and a pilot.
 */
#include <math.h>
#include <sys/param.h>

#include "analysis/study/codes.h"
#include "harness/probe/pilot_pairs.h"
#include "harness/session/preflight.h"

static const double max_memory_share = 0.8;

/* Takes @reason over. */
static size_t keep_to_one_lane(struct probes *probes, struct note *reason)
{
    const struct trial *trial = probes->trial;
    if (!trial->record->lanes) {
        trial->record->lanes = 1;
        note_replace(&trial->record->lanes_reason, note_copy(reason));
    }
    note_free_at(&reason);
    return 1;
}

size_t probe_most_lanes(struct probes *probes)
{
    const struct trial *trial = probes->trial;
    size_t room = probes->runner->setup->lane_room;
    const struct plan *plan = &trial->session->study.plan;
    size_t asked = trial->record->lanes ? trial->record->lanes
                   : plan->auto_lanes   ? SIZE_MAX
                                        : plan->lanes;
    if (plan->pairs)
        asked = MIN(asked, plan->pairs << trial->record->doublings);
    double allowed = preflight_lanes_in_quota(trial->session, trial->workload);
    /* Whoever has not asked for lanes needs no reason why a small machine has one. */
    if (asked < 2 || (plan->auto_lanes && (room < 2 || allowed < 2)))
        return 1;
    double fitting = floor(max_memory_share * trial->session->platform->host->available_kib() /
                           probes->traced.rss_kib);
    if (plan->auto_lanes && probes->traced.shares)
        return keep_to_one_lane(probes, note_copy(probes->traced.shares));
    if (allowed < 2)
        return keep_to_one_lane(probes, NOTE(CODE_LANES_NO_QUOTA));
    if (room < 2 || fitting < 2)
        return keep_to_one_lane(probes,
                                NOTE(room < 2 ? CODE_LANES_NO_CORES : CODE_LANES_NO_MEMORY));
    return (size_t)fmin((double)MIN(asked, room), fmin(fitting, allowed));
}

struct lane_pilot {
    struct pilot_pairs pairs;
    size_t lane_count;
    bool has_begun;
};

/* Runs a pair in all lanes, or with a @together of 0 in one. The first pair in one lane is the last
 * of the schedule's pilot, if that has left any. */
static bool try_lanes(void *context, uint64_t together, struct pilot_reading *reading,
                      struct error *err)
{
    struct lane_pilot *pilot = context;
    struct probes *probes = pilot->pairs.probes;
    const struct trial *trial = probes->trial;
    const struct workload_record *record = trial->record;
    size_t count = together ? pilot->lane_count : 1;
    *reading = (struct pilot_reading){0};
    if ((pilot->has_begun || !probes->early_count) &&
        !pilot_pairs_run(&pilot->pairs, probe_first_turn(record), count, together, &reading->broke,
                         err))
        return false;
    pilot->has_begun = true;
    reading->broke |= probes->runner->changed_outside != NULL;
    for (size_t i = probes->early_count - count; i < probes->early_count; i++) {
        reading->wall_s += probes->early[i].seconds;
        for (size_t side = 0; side < trial->side_count; side++) {
            const struct reported_metric *own = workload_reported(record, record->primary);
            double value = outcome_value(&probes->early[i].reply.outcomes[side], record->primary);
            reading->cost += (own && own->higher_is_better ? 1 / value : value) / (double)count;
        }
    }
    return true;
}

/* Sets *@count to 1 unless that many lanes are sound. */
static bool run_pilot(struct probes *probes, size_t *count, struct error *err)
{
    const struct trial *trial = probes->trial;
    struct workload_record *record = trial->record;
    double start = session_now(trial->session);
    size_t early = probes->early_count;
    struct lane_pilot context = {pilot_pairs_for(probes), *count, false};
    struct pilot pilot = {try_lanes, &context, pilot_pairs_budget_s(trial),
                          .shortest_turn_us = SHORTEST_TURN_US};
    bool sound;
    if (!pilot_try_lanes(&pilot, &sound, &record->lanes_reason, err))
        return false;
    note_with(record->lanes_reason, "lanes", "%zu", *count);
    if (probes->runner->changed_outside)
        note_replace(&record->lanes_reason,
                     NOTE(CODE_LANES_SHARE_FILE, "path", probes->runner->changed_outside));
    if (!sound)
        probes_drop_early(probes, early);
    record->lanes = *count = sound ? *count : 1;
    record->series.spent_s += session_now(trial->session) - start;
    return true;
}

bool probe_lanes(struct probes *probes, const struct lanes *lanes, const struct note *failure,
                 struct error *err)
{
    struct pair_runner *runner = probes->runner;
    size_t count = probe_most_lanes(probes);
    runner->lanes = lanes;
    runner->may_abandon = !probes->traced.leaves_files && !probes->traced.shares;
    /* Whoever has not asked for lanes is not told in every study what the system forbids. */
    if (count > 1 && failure &&
        !(probes->trial->session->study.plan.auto_lanes &&
          note_is(failure, CODE_LANES_NO_NAMESPACE)))
        keep_to_one_lane(probes, note_copy(failure));
    runner->use.count = count = MIN(count, MAX(lanes->count, 1));
    bool ok = count < 2 || probes->trial->record->lanes || run_pilot(probes, &count, err);
    runner->use = (struct lane_use){count, count, .since_s = session_now(probes->trial->session)};
    return ok;
}
