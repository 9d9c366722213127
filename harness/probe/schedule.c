/* Fixes a workload's schedule and its lanes: as asked, or by what the trace and a pilot show. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/pair/trial.h"
#include "harness/probe/pilot.h"

/* A server that waits for an address which another has taken may do so for ever. */
static const double patience_factor = 10, min_patience_s = 3;
/* Between servers that should have had the same work. */
static const double max_work_ratio = 2.5, min_work_gap_s = 0.02;
static const double max_memory_share = 0.8;

struct prober {
    struct trial *trial;
    uint64_t pairs;
    uint64_t turn_us; /* of the trial's early pairs */
    double alone_s;   /* what a pair has taken at most without company */
};

static struct prober prober_for(struct trial *trial)
{
    return (struct prober){.trial = trial, .alone_s = trial->pair_s};
}

static bool prints_as_usual(const struct trial *trial, const struct trial_pair *pairs, size_t count)
{
    for (size_t i = 0; trial->workload->check_output && i < count; i++)
        for (size_t side = 0; side < trial->side_count; side++)
            if (!same_work_is_usual(&trial->work, side, &pairs[i].reply.outcomes[side]))
                return false;
    return true;
}

/* A client that finds its server's address in a file talks to one server for all. */
static bool servers_worked_alike(const struct trial *trial, const struct trial_pair *pairs,
                                 size_t count)
{
    double least_s = INFINITY, most_s = 0;
    for (size_t i = 0; i < count * trial->side_count; i++) {
        size_t side = i % trial->side_count;
        double cpu_s =
            outcome_value(&pairs[i / trial->side_count].reply.outcomes[side], METRIC_CPU_TIME) *
            1e-9 * trial->traced.cpu_s[0] / trial->traced.cpu_s[side];
        least_s = fmin(least_s, cpu_s);
        most_s = fmax(most_s, cpu_s);
    }
    return most_s < fmax(max_work_ratio * least_s, least_s + min_work_gap_s);
}

static void add_up(struct probe *probe, const struct reply *reply)
{
    for (size_t side = 0; side < reply->count; side++) {
        const struct outcome *outcome = &reply->outcomes[side];
        double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9,
               wall_s = outcome_value(outcome, METRIC_WALL_TIME) * 1e-9;
        probe->cpu_s += cpu_s;
        probe->wall_s += wall_s + outcome->life_cpu_s - cpu_s;
        /* The time for which others had the CPU is no waiting. */
        probe->waiting_share =
            fmax(probe->waiting_share, 1 - cpu_s / fmax(wall_s - outcome->delayed_s, cpu_s));
        probe->rss_kib += outcome_value(outcome, METRIC_MAX_RSS);
    }
}

static bool probe_alone(struct prober *prober, struct probe *probe, struct error *err)
{
    struct trial *trial = prober->trial;
    struct pair_spec spec = {
        .stream = "pilot", .watched = trial->has_threads, .number = prober->pairs++};
    AUTO(reply) reply = {0};
    uint8_t order[MAX_SIDES];
    double start = session_now(trial->session);
    if (!trial_run(trial, &spec, &reply, order, err))
        return false;
    prober->alone_s = fmax(prober->alone_s, session_now(trial->session) - start);
    probe->broke = !trial_accept(trial, &reply, "stage", "pilot");
    add_up(probe, &reply);
    return true;
}

/* Runs @count pairs that may become samples. In @company, a failure only sets *@broke. */
static bool run_early(struct prober *prober, uint64_t turn_us, size_t count, bool company,
                      bool *broke, struct error *err)
{
    struct trial *trial = prober->trial;
    for (size_t i = 0; i < count; i++) {
        struct trial_pair pair =
            trial_sample(turn_us, trial->record->series.count + trial->early_count);
        if (company && trial->workload->server)
            pair.spec.timeout_s = fmin(trial->workload->timeout_s,
                                       min_patience_s + patience_factor * prober->alone_s);
        *ARRAY_PUSH(trial->early, trial->early_count) = pair;
    }
    struct trial_pair *pairs = trial->early + trial->early_count - count;
    if (!trial_take_samples(trial, pairs, count, err))
        return false;
    *broke = trial->workload->server && !servers_worked_alike(trial, pairs, count);
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < trial->side_count; side++)
            *broke |= !pairs[i].reply.outcomes[side].reading_count;
    if (*broke || !company || prints_as_usual(trial, pairs, count))
        return true;
    /* Company is not to blame if its output changes when it runs alone too, as a clock's does. */
    if (!probe_alone(prober, &(struct probe){0}, err))
        return false;
    *broke = !prints_as_usual(trial, pairs, count);
    return true;
}

static bool probe_schedule(void *context, uint64_t turn_us, struct probe *probe, struct error *err)
{
    struct prober *prober = context;
    struct trial *trial = prober->trial;
    *probe = (struct probe){0};
    if (!turn_us)
        return probe_alone(prober, probe, err);
    if (turn_us != prober->turn_us)
        trial_drop_early(trial, 0);
    prober->turn_us = turn_us;
    if (!run_early(prober, turn_us, 1, true, &probe->broke, err))
        return false;
    add_up(probe, &trial->early[trial->early_count - 1].reply);
    return true;
}

/* A code, or NULL. */
static const char *known_obstacle(const struct trial *trial)
{
    /* A server's run ends with its first process, so the rest need only be stopped and counted. */
    if (trial->traced.left_group && (!trial->workload->server || trial->traced.sampled))
        return CODE_LEAVES_GROUP;
    if (note_is(trial->record->undercounted, CODE_CHILDREN_UNCOUNTED))
        return CODE_CHILDREN_UNCOUNTED;
    if (text_equal(trial->record->primary, METRIC_WALL_TIME) ||
        text_equal(trial->record->primary, METRIC_SWITCHES))
        return CODE_METRIC_DISTORTED;
    return NULL;
}

/* Two servers may be unable to run at once, whatever was asked for. */
static bool grant_lockstep(struct prober *prober, uint64_t turn_us, struct choice *choice,
                           struct error *err)
{
    struct trial *trial = prober->trial;
    struct probe probe = {0};
    if (trial->workload->server && !probe_schedule(prober, turn_us, &probe, err))
        return false;
    const char *obstacle = known_obstacle(trial);
    if (obstacle && !probe.broke)
        notes_add(&trial->record->warnings,
                  note_because(NOTE(CODE_LOCKSTEP_FORCED), NOTE(obstacle)));
    *choice = (struct choice){probe.broke ? 0 : turn_us,
                              NOTE(probe.broke ? CODE_BREAKS_TOGETHER : CODE_ASKED_FOR)};
    return true;
}

static bool choose(struct prober *prober, struct choice *choice, struct error *err)
{
    struct trial *trial = prober->trial;
    const struct workload *workload = trial->workload;
    const struct plan *plan = &trial->session->study.plan;
    enum schedule asked = plan->schedule != SCHEDULE_AUTO ? plan->schedule : workload->schedule;
    struct pilot pilot = {probe_schedule,
                          prober,
                          session_plan(trial->session).time_limit_s / 3,
                          trial->session->platform->host->available_kib(),
                          workload->server || strpbrk(trial->cpus, ",-") ? SHORTEST_GROUP_TURN_US
                                                                         : SHORTEST_TURN_US,
                          workload->server != NULL};
    const char *code = workload->report.name          ? CODE_TIMES_ITSELF
                       : asked == SCHEDULE_SEQUENTIAL ? CODE_ASKED_FOR
                       : asked == SCHEDULE_AUTO       ? known_obstacle(trial)
                                                      : NULL;
    if (code) {
        *choice = (struct choice){0, NOTE(code)};
        return true;
    }
    return asked == SCHEDULE_AUTO ? pilot_choose(&pilot, choice, err)
                                  : grant_lockstep(prober, pilot.shortest_turn_us, choice, err);
}

bool trial_choose_schedule(struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    double start = session_now(trial->session);
    struct prober prober = prober_for(trial);
    struct choice choice;
    if (!choose(&prober, &choice, err))
        return false;
    if (choice.turn_us != prober.turn_us)
        trial_drop_early(trial, 0);
    record->series.spent_s += session_now(trial->session) - start;
    record->schedule = choice.turn_us ? SCHEDULE_LOCKSTEP : SCHEDULE_SEQUENTIAL;
    record->turn_us = choice.turn_us;
    record->schedule_reason = choice.reason;
    if (!record->primary)
        record->primary = xstrdup(choice.turn_us ? METRIC_CPU_TIME : METRIC_WALL_TIME);
    return true;
}

/* Takes @reason over. */
static size_t keep_to_one_lane(struct trial *trial, struct note *reason)
{
    if (!trial->record->lanes) {
        trial->record->lanes = 1;
        note_replace(&trial->record->lanes_reason, note_copy(reason));
    }
    note_free_at(&reason);
    return trial->width = 1;
}

size_t trial_plan_lanes(struct trial *trial)
{
    const struct plan *plan = &trial->session->study.plan;
    size_t asked = trial->record->lanes ? trial->record->lanes
                   : plan->auto_lanes   ? SIZE_MAX
                                        : plan->lanes;
    if (plan->pairs)
        asked = MIN(asked, plan->pairs << trial->record->doublings);
    if (asked < 2 || !trial_is_live(trial))
        return 1;
    double fitting = floor(max_memory_share * trial->session->platform->host->available_kib() /
                           trial->traced.rss_kib);
    if (trial->lane_room < 2 || fitting < 2)
        return keep_to_one_lane(
            trial, NOTE(trial->lane_room < 2 ? CODE_LANES_NO_CORES : CODE_LANES_NO_MEMORY));
    return (size_t)fmin((double)MIN(asked, trial->lane_room), fitting);
}

/* Gives the primary metric in place of the CPU time, and so that more is worse. */
static bool probe_lanes(void *context, uint64_t together, struct probe *probe, struct error *err)
{
    struct prober *prober = context;
    struct trial *trial = prober->trial;
    const struct workload_record *record = trial->record;
    size_t count = together ? trial->width : 1;
    *probe = (struct probe){0};
    if (!run_early(prober, record->turn_us, count, together, &probe->broke, err))
        return false;
    probe->wall_s = trial->pair_s * (double)count;
    probe->broke |= trial->changed_outside != NULL;
    struct error unreadable;
    for (size_t i = trial->early_count - count; i < trial->early_count; i++)
        for (size_t side = 0; side < trial->side_count; side++) {
            probe->broke |= !trial_read_report(trial, &trial->early[i], side, &unreadable);
            const struct reported_metric *own = workload_reported(record, record->primary);
            double value = outcome_value(&trial->early[i].reply.outcomes[side], record->primary);
            probe->cpu_s += (own && own->higher_is_better ? 1 / value : value) / (double)count;
        }
    return true;
}

bool trial_choose_lanes(struct trial *trial, const struct lanes *lanes, const struct note *failure,
                        struct error *err)
{
    struct workload_record *record = trial->record;
    trial->width = trial_plan_lanes(trial);
    trial->lanes = lanes;
    if (trial->width > 1 && failure)
        keep_to_one_lane(trial, note_copy(failure));
    trial->width = MIN(trial->width, MAX(lanes->count, 1));
    if (trial->width < 2 || record->lanes)
        return true;
    double start = session_now(trial->session);
    size_t early = trial->early_count;
    struct prober prober = prober_for(trial);
    struct pilot pilot = {probe_lanes, &prober, session_plan(trial->session).time_limit_s / 6,
                          .shortest_turn_us = SHORTEST_TURN_US};
    bool sound;
    if (!pilot_try_lanes(&pilot, &sound, &record->lanes_reason, err))
        return false;
    note_with(record->lanes_reason, "lanes", "%zu", trial->width);
    if (trial->changed_outside)
        note_replace(&record->lanes_reason,
                     NOTE(CODE_LANES_SHARE_FILE, "path", trial->changed_outside));
    /* A report that has been read is gone. */
    if (!sound || trial->workload->report.name)
        trial_drop_early(trial, early);
    record->lanes = trial->width = sound ? trial->width : 1;
    record->series.spent_s += session_now(trial->session) - start;
    return true;
}
