/* Fixes a workload's schedule: as asked, or by what the trace and a pilot show. */
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/exec/pilot.h"
#include "harness/run/trial.h"

struct prober {
    struct trial *trial;
    uint64_t rounds;
    bool outputs_vary; /* even when it runs alone */
};

static bool probe_trial(void *context, uint64_t turn_us, struct probe *probe, struct error *err)
{
    struct prober *prober = context;
    struct trial *trial = prober->trial;
    struct round_spec spec = {.mode = turn_us ? JOB_LOCKSTEP : JOB_SEQUENTIAL,
                              .turn_us = turn_us,
                              .stream = "pilot",
                              .watched = !turn_us && trial->has_threads,
                              .number = prober->rounds++};
    AUTO(reply) reply = {0};
    uint8_t order[MAX_SIDES];
    if (!trial_run(trial, &spec, &reply, order, err))
        return false;
    *probe = (struct probe){.broke = !turn_us && !trial_accept(trial, &reply, "stage", "pilot")};
    for (size_t side = 0; side < reply.count; side++) {
        const struct outcome *outcome = &reply.outcomes[side];
        probe->cpu_s += outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
        probe->wall_s += outcome_value(outcome, METRIC_WALL_TIME) * 1e-9;
        probe->delayed_s += outcome->delayed_s;
        probe->rss_kib += outcome_value(outcome, METRIC_MAX_RSS);
        bool changed =
            !text_equal(outcome->output_sha256, trial->record->sides[side].output_sha256);
        if (!turn_us)
            prober->outputs_vary |= changed;
        else if (!outcome->reading_count ||
                 (changed && !prober->outputs_vary && trial->workload->check_output))
            probe->broke = true;
    }
    return true;
}

/* A code, or NULL. */
static const char *known_obstacle(const struct trial *trial)
{
    if (trial->traced.left_group)
        return CODE_LEAVES_GROUP;
    if (note_is(trial->record->undercounted, CODE_CHILDREN_UNCOUNTED))
        return CODE_CHILDREN_UNCOUNTED;
    if (strpbrk(trial->cpus, ",-"))
        return CODE_SEVERAL_CPUS;
    if (text_equal(trial->record->primary, METRIC_WALL_TIME) ||
        text_equal(trial->record->primary, METRIC_SWITCHES))
        return CODE_METRIC_DISTORTED;
    return NULL;
}

static bool choose(struct trial *trial, struct choice *choice, struct error *err)
{
    const struct plan *plan = &trial->session->study.plan;
    enum schedule asked =
        plan->schedule != SCHEDULE_AUTO ? plan->schedule : trial->workload->schedule;
    if (trial->workload->server || trial->workload->report.name) {
        *choice =
            (struct choice){0, NOTE(trial->workload->server ? CODE_IS_SERVER : CODE_TIMES_ITSELF)};
        return true;
    }
    const char *obstacle = known_obstacle(trial);
    if (asked == SCHEDULE_LOCKSTEP && obstacle)
        notes_add(&trial->record->warnings,
                  note_because(NOTE(CODE_LOCKSTEP_FORCED), NOTE(obstacle)));
    if (asked != SCHEDULE_AUTO || obstacle) {
        *choice = (struct choice){asked == SCHEDULE_LOCKSTEP ? SHORTEST_TURN_US : 0,
                                  NOTE(asked != SCHEDULE_AUTO ? CODE_ASKED_FOR : obstacle)};
        return true;
    }
    struct prober prober = {.trial = trial};
    struct pilot pilot = {probe_trial, &prober, session_plan(trial->session).time_limit_s / 3,
                          trial->session->platform->host->available_kib()};
    return pilot_choose(&pilot, choice, err);
}

bool trial_choose_schedule(struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    double start = session_now(trial->session);
    struct choice choice;
    if (!choose(trial, &choice, err))
        return false;
    record->series.spent_s += session_now(trial->session) - start;
    record->schedule = choice.turn_us ? SCHEDULE_LOCKSTEP : SCHEDULE_SEQUENTIAL;
    record->turn_us = choice.turn_us;
    record->schedule_reason = choice.reason;
    if (!record->primary)
        record->primary = xstrdup(choice.turn_us ? METRIC_CPU_TIME : METRIC_WALL_TIME);
    return true;
}
