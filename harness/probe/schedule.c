/* Fixes a workload's schedule, as asked or by what the trace and a pilot show, and then chooses the
 * turn of each sample. */
#include <math.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/probe/pilot_pairs.h"
#include "harness/session/preflight.h"

static bool try_turn(void *context, uint64_t turn_us, struct pilot_reading *reading,
                     struct error *err)
{
    struct pilot_pairs *pairs = context;
    struct probes *probes = pairs->probes;
    *reading = (struct pilot_reading){0};
    if (!turn_us)
        return pilot_pairs_run_alone(pairs, reading, err);
    if (!pilot_pairs_run(pairs, turn_us, 1, true, &reading->broke, err))
        return false;
    pilot_reading_add(reading, &probes->early[probes->early_count - 1].reply);
    return true;
}

/* Returns the code of what is known to make lockstep unsound, or NULL. */
static const char *known_obstacle(const struct probes *probes)
{
    const struct trial *trial = probes->trial;
    /* A server's run ends with its first process, so the rest need only be stopped and counted. */
    if (probes->traced.left_group && (!trial->workload->server || probes->traced.ptrace_refused))
        return CODE_LEAVES_GROUP;
    if (note_is(trial->record->undercounted, CODE_CHILDREN_UNCOUNTED))
        return CODE_CHILDREN_UNCOUNTED;
    if (text_equal(trial->record->primary, METRIC_WALL_TIME) ||
        text_equal(trial->record->primary, METRIC_SWITCHES))
        return CODE_METRIC_DISTORTED;
    return NULL;
}

/* Two servers may be unable to run at once, whatever was asked for. */
static bool grant_lockstep(struct pilot_pairs *pairs, uint64_t turn_us,
                           struct schedule_choice *choice, struct error *err)
{
    struct probes *probes = pairs->probes;
    const struct trial *trial = probes->trial;
    struct pilot_reading reading = {0};
    if (trial->workload->server && !try_turn(pairs, turn_us, &reading, err))
        return false;
    const char *obstacle = known_obstacle(probes);
    if (obstacle && !reading.broke)
        notes_add(&trial->record->warnings,
                  note_because(NOTE(CODE_LOCKSTEP_FORCED), NOTE(obstacle)));
    *choice = (struct schedule_choice){reading.broke ? 0 : turn_us,
                                       NOTE(reading.broke ? CODE_BREAKS_TOGETHER : CODE_ASKED_FOR)};
    return true;
}

/* A check compares two commits, on which turns have the same effect. */
static bool minds_cost(const struct trial *trial)
{
    return !trial->session->study.plan.change;
}

static bool choose(struct pilot_pairs *pairs, struct schedule_choice *choice, struct error *err)
{
    struct probes *probes = pairs->probes;
    const struct trial *trial = probes->trial;
    const struct workload *workload = trial->workload;
    const struct plan *plan = &trial->session->study.plan;
    enum schedule asked = plan->schedule != SCHEDULE_AUTO ? plan->schedule : workload->schedule;
    struct pilot pilot = {try_turn,
                          pairs,
                          pilot_pairs_budget_s(trial),
                          trial->session->platform->host->available_kib(),
                          workload->server || strpbrk(probes->runner->setup->lane_cpus[0].own, ",-")
                              ? SHORTEST_GROUP_TURN_US
                              : SHORTEST_TURN_US,
                          workload->server != NULL,
                          .spares_turns = minds_cost(trial)};
    const char *code = workload->report.name          ? CODE_TIMES_ITSELF
                       : asked == SCHEDULE_SEQUENTIAL ? CODE_ASKED_FOR
                       : asked == SCHEDULE_AUTO       ? known_obstacle(probes)
                                                      : NULL;
    if (code) {
        *choice = (struct schedule_choice){0, NOTE(code)};
        return true;
    }
    return asked == SCHEDULE_AUTO ? pilot_choose(&pilot, choice, err)
                                  : grant_lockstep(pairs, pilot.shortest_turn_us, choice, err);
}

/* A change may slow a program by making it wait, which CPU time would not show. */
static void mind_changed_waits(const struct pilot_pairs *pairs, struct schedule_choice *choice)
{
    const struct trial *trial = pairs->probes->trial;
    const struct code_change *change = trial->session->study.plan.change;
    const double *least = pairs->least_waiting;
    if (!change || !choice->turn_us || trial->workload->server ||
        note_is(choice->reason, CODE_ASKED_FOR) ||
        !(100 * fabs(least[1] - least[0]) > change->max_slowdown_pct / 2))
        return;
    choice->turn_us = 0;
    note_replace(&choice->reason, note_with(NOTE(CODE_WAITS), "waiting_pct", "%.0f",
                                            100 * fmax(least[0], least[1])));
}

static double lanes_within_quota(const struct trial *trial)
{
    return preflight_lanes_in_quota(trial->session, trial->workload);
}

/* Throttling spares CPU time, which can stand in for wall time if the pilot saw no waiting. */
static const char *default_metric(const struct trial *trial, const struct schedule_choice *choice)
{
    bool is_busy = note_is(choice->reason, CODE_EVICTS_CACHE) ||
                   note_is(choice->reason, CODE_TOO_LARGE_TOGETHER) ||
                   note_is(choice->reason, CODE_BREAKS_TOGETHER);
    return choice->turn_us || (is_busy && lanes_within_quota(trial) < 1) ? METRIC_CPU_TIME
                                                                         : METRIC_WALL_TIME;
}

bool probe_chose_turns(const struct workload_record *record)
{
    return note_is(record->schedule_reason, CODE_TURNS_SOUND) ||
           note_is(record->schedule_reason, CODE_TURNS_PROJECTED) ||
           note_is(record->schedule_reason, CODE_TURNS_IN_RESERVE);
}

bool probe_schedule(struct probes *probes, struct error *err)
{
    const struct trial *trial = probes->trial;
    struct workload_record *record = trial->record;
    double start = session_now(trial->session);
    AUTO(pilot_pairs) pairs = pilot_pairs_for(probes);
    struct schedule_choice choice;
    if (!choose(&pairs, &choice, err))
        return false;
    mind_changed_waits(&pairs, &choice);
    record->series.spent_s += session_now(trial->session) - start;
    record->schedule = choice.turn_us ? SCHEDULE_LOCKSTEP : SCHEDULE_SEQUENTIAL;
    record->turn_us = choice.turn_us;
    record->schedule_reason = choice.reason;
    pilot_pairs_set_turn(&pairs, probe_first_turn(record));
    if (!record->primary)
        record->primary = xstrdup(default_metric(trial, &choice));
    return true;
}

bool probe_quota(const struct probes *probes, struct error *err)
{
    const struct trial *trial = probes->trial;
    const char *metric = trial->record->primary;
    if (lanes_within_quota(trial) >= 1 ||
        !(text_equal(metric, METRIC_WALL_TIME) || text_equal(metric, METRIC_SWITCHES) ||
          text_equal(metric, trial->workload->report.name)))
        return true;
    struct note *note = NOTE(CODE_CPU_THROTTLED, "metric", metric);
    note_with(note, "quota", "%.4g", trial->session->platform->host->cpu_quota());
    return note_fail(err,
                     note_with(note, "cpus", "%zu",
                               preflight_lane_cpus(&trial->session->study.plan, trial->workload)));
}

/* Estimating takes time from measuring, so it is done again only when the series has grown. */
static void update_pair_variance(struct probes *probes)
{
    const struct workload_record *record = probes->trial->record;
    const struct plan *plan = &probes->trial->session->study.plan;
    if (2 * record->series.count <= 3 * probes->variance_pairs)
        return;
    bool has_zeros;
    AUTO(estimate)
    estimate = method_of(plan)->estimate(plan, record, record->primary,
                                         (struct quotient){.side = 1}, &has_zeros);
    probes->pair_variance = estimate.error * estimate.error * (double)estimate.pairs;
    probes->variance_pairs = record->series.count;
}

/* The two pairs of a block have opposite orders, so they get the same turn. */
uint64_t probe_turn(struct probes *probes, size_t number)
{
    const struct workload_record *record = probes->trial->record;
    if (!probe_chose_turns(record) || !probes->turns.shortest_us) {
        probes->turns.shortest_us = record->turn_us;
        probes->turns.starts_whole = probe_first_turn(record) == WHOLE_RUNS;
        probes->turns.minds_cost = minds_cost(probes->trial);
        probes->turn_us = probe_first_turn(record);
    } else if (number % 2 == 0) {
        update_pair_variance(probes);
        probes->turn_us = turn_choice_next(&probes->turns, probes->pair_variance);
    }
    return probes->turn_us;
}

void probe_noise(struct probes *probes, const struct pair_run *run)
{
    double cpu_ns[MAX_SIDES];
    for (size_t side = 0; side < run->reply.count; side++)
        cpu_ns[side] = outcome_value(&run->reply.outcomes[side], METRIC_CPU_TIME);
    turn_choice_add(&probes->turns, run->lane, run->spec.turn_us, cpu_ns, run->reply.count);
}
