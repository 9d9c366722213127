#include "harness/probe/pilot_pairs.h"

#include <math.h>

#include "analysis/study/codes.h"
#include "harness/exec/events.h"

/* A server that waits for an address which another has taken may do so for ever. */
static const double patience_factor = 10, min_patience_s = 3;
/* Between servers that should have had the same work. */
static const double max_work_ratio = 2.5, min_work_gap_s = 0.02;

uint64_t probe_first_turn(const struct workload_record *record)
{
    return note_is(record->schedule_reason, CODE_TURNS_IN_RESERVE) ? WHOLE_RUNS : record->turn_us;
}

struct pilot_pairs pilot_pairs_for(struct probes *probes)
{
    return (struct pilot_pairs){probes, probe_first_turn(probes->trial->record),
                                .alone_s = probes->runner->pair_s, .least_waiting = {1, 1}};
}

double pilot_pairs_budget_s(const struct trial *trial)
{
    return session_plan(trial->session).time_limit_s / 8;
}

void pilot_pairs_release(struct pilot_pairs *pairs)
{
    pair_run_release(&pairs->first_whole);
}

void pilot_pairs_set_turn(struct pilot_pairs *pairs, uint64_t turn_us)
{
    struct probes *probes = pairs->probes;
    if (turn_us == pairs->turn_us)
        return;
    if (!pairs->turn_us && probes->early_count) {
        pairs->first_whole = probes->early[0];
        probes->early[0] = (struct pair_run){0};
    }
    probes_drop_early(probes, 0);
    pairs->turn_us = turn_us;
    if (!turn_us && pairs->first_whole.reply.count) {
        *ARRAY_PUSH(probes->early, probes->early_count) = pairs->first_whole;
        pairs->first_whole = (struct pair_run){0};
    }
}

void probes_drop_early(struct probes *probes, size_t first)
{
    while (probes->early_count > first)
        pair_run_release(&probes->early[--probes->early_count]);
}

static bool prints_as_usual(const struct probes *probes, const struct pair_run *pairs, size_t count)
{
    const struct trial *trial = probes->trial;
    for (size_t i = 0; trial->workload->check_output && i < count; i++)
        for (size_t side = 0; side < trial->side_count; side++)
            if (!same_work_is_usual(&probes->judge->work, side, &pairs[i].reply.outcomes[side]))
                return false;
    return true;
}

/* A client that finds its server's address in a file talks to one server for all. */
static bool servers_worked_alike(const struct probes *probes, const struct pair_run *pairs,
                                 size_t count)
{
    const struct trial *trial = probes->trial;
    double least_s = INFINITY, most_s = 0;
    for (size_t i = 0; i < count * trial->side_count; i++) {
        size_t side = i % trial->side_count;
        double cpu_s =
            outcome_value(&pairs[i / trial->side_count].reply.outcomes[side], METRIC_CPU_TIME) *
            1e-9 * probes->traced.cpu_s[0] / probes->traced.cpu_s[side];
        least_s = fmin(least_s, cpu_s);
        most_s = fmax(most_s, cpu_s);
    }
    return most_s < fmax(max_work_ratio * least_s, least_s + min_work_gap_s);
}

/* The time for which others had the CPU is no waiting. */
static double waiting_share(const struct outcome *outcome)
{
    double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9,
           wall_s = outcome_value(outcome, METRIC_WALL_TIME) * 1e-9;
    return 1 - cpu_s / fmax(wall_s - outcome->delayed_s, cpu_s);
}

void pilot_reading_add(struct pilot_reading *reading, const struct reply *reply)
{
    for (size_t side = 0; side < reply->count; side++) {
        const struct outcome *outcome = &reply->outcomes[side];
        double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9,
               wall_s = outcome_value(outcome, METRIC_WALL_TIME) * 1e-9;
        reading->cost += cpu_s;
        reading->wall_s += wall_s + outcome->life_cpu_s - cpu_s;
        reading->waiting_share = fmax(reading->waiting_share, waiting_share(outcome));
        reading->rss_kib += outcome_value(outcome, METRIC_MAX_RSS);
    }
}

static struct pair_run *add_early(struct probes *probes, uint64_t turn_us)
{
    struct pair_run run = pair_run_next(probes->trial->record, turn_us, probes->early_count, 0);
    struct pair_run *own = ARRAY_PUSH(probes->early, probes->early_count);
    *own = run;
    return own;
}

/* Once lockstep has been tried, the pair repeats the last layout, which makes the two comparable.
 * Only a watch shows how long threads have waited, and a sample has none. */
bool pilot_pairs_run_alone(struct pilot_pairs *pairs, struct pilot_reading *reading,
                           struct error *err)
{
    struct probes *probes = pairs->probes;
    const struct workload_record *record = probes->trial->record;
    struct pair_runner *runner = probes->runner;
    bool is_early =
        !record->schedule_reason && !pairs->turn_us && (runner->forks || !runner->has_threads);
    AUTO(pair_run)
    repeat = pair_run_next(record, 0, probes->early_count ? probes->early_count - 1 : 0, 0);
    repeat.spec = (struct pair_spec){
        .stream = "pilot", .number = pairs->repeats, .watched = runner->has_threads};
    pairs->repeats += !is_early;
    struct pair_run *run = is_early ? add_early(probes, 0) : &repeat;
    run->spec.stage = "pilot";
    if (!pair_runner_run(runner, run, 1, err))
        return false;
    pairs->alone_s = fmax(pairs->alone_s, run->seconds);
    pilot_reading_add(reading, &run->reply);
    for (size_t side = 0; side < run->reply.count; side++) {
        double *least = &pairs->least_waiting[side >= HEAD_OMIT];
        *least = fmin(*least, waiting_share(&run->reply.outcomes[side]));
    }
    /* Early pairs are judged after this one, so an output that has changed once would seem to vary.
     */
    if (!prints_as_usual(probes, run, 1))
        for (size_t i = 0; i + is_early < probes->early_count; i++)
            probes->early[i].is_outdated = true;
    return judge_pair(probes->judge, run, err);
}

bool pilot_pairs_run(struct pilot_pairs *pairs, uint64_t turn_us, size_t count, bool together,
                     bool *broke, struct error *err)
{
    struct probes *probes = pairs->probes;
    const struct trial *trial = probes->trial;
    pilot_pairs_set_turn(pairs, turn_us);
    for (size_t i = 0; i < count; i++) {
        struct pair_run *run = add_early(probes, turn_us);
        if (together && trial->workload->server)
            run->spec.timeout_s =
                fmin(trial->workload->timeout_s, min_patience_s + patience_factor * pairs->alone_s);
    }
    struct pair_run *runs = probes->early + probes->early_count - count;
    if (!pair_runner_run(probes->runner, runs, count, err))
        return false;
    *broke = trial->workload->server && !servers_worked_alike(probes, runs, count);
    struct error unreadable; /* running together is blamed, and a later pair will show otherwise */
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < trial->side_count; side++)
            *broke |= !runs[i].reply.outcomes[side].reading_count ||
                      !judge_read_report(probes->judge, &runs[i], side, &unreadable);
    if (*broke || !together || prints_as_usual(probes, runs, count))
        return true;
    /* Running together is not to blame if its output changes when it runs alone too, as a clock's
     * does. That pair is a repeat, so it leaves the early pairs where they are. */
    if (!pilot_pairs_run_alone(pairs, &(struct pilot_reading){0}, err))
        return false;
    *broke = !prints_as_usual(probes, runs, count);
    return true;
}
