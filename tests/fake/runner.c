/* The fake runner. Its orders, with N counting a process's jobs from 1:
 *   ms=X        a run's CPU time without frames (100)
 *   cost=X      the percentage that frames add
 *   busy=X      and that they add on a busy host, which it then has for ten jobs in twenty
 *   wild=N      frames cost 3% more before that job
 *   layout=X    the sd, in percent, that a layout adds to each side (1)
 *   noise=X     and that each run adds
 *   offset=X    the percentage that it loses if its hot function starts in a line's last quarter
 *   crowd=X     and if other lanes run beside it
 *   host=X      the sd, in percent, of the host's speed from run to run, which lockstep cancels
 *   waits=X     the share of the wall time that is spent off the CPU
 *   naps=X      with frames, it also waits for X% of its CPU time; naps_every=N in every Nth job
 *   says=X      it prints that number
 *   silent      it prints nothing
 *   refill_us=X the CPU time that each turn of lockstep costs
 *   rare=N      with frames, every Nth job takes three times as long
 *   paced       its wall time is the same whatever frames cost
 *   timed       it works for that time by the wall clock, however little of the CPU it gets
 *   rivals=N    up to that many processes share its CPU, in a third of the runs; draws=X seeds them
 *   rss_kib=X   its memory (1000)
 *   escapes     it leaves its process group
 *   clashes     it fails in lockstep
 *   jostles     it fails beside other lanes
 *   shares      it writes a file of the user's
 *   temporary=N it makes a temporary file: with 1 a new one in each run, with 2 always the same
 *   untraced    ptrace is refused
 *   differs=N   the sides print different things from that job on
 *   fails=N     it fails from that job on
 *   stop=N      that job ends fpab with signal=X (SIGKILL) */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/process/env.h"
#include "harness/process/interrupt.h"
#include "tests/fake/fake.h"

static double draw_normal(uint64_t seed, const char *name, uint64_t number)
{
    struct rng rng = {rng_derive(seed, name, number)};
    double radius = sqrt(-2 * log(rng_unit(&rng)));
    return radius * cos(2 * M_PI * rng_unit(&rng));
}

static void add_reading(struct outcome *outcome, const char *metric, double value)
{
    *ARRAY_PUSH(outcome->readings, outcome->reading_count) =
        (struct reading){xstrdup(metric), round(value), NULL};
}

/* Where a job runs. */
struct place {
    uint64_t layout;
    bool crowded;
};

static bool is_busy(const char *orders)
{
    return fake_order(orders, "busy", 0) != 0 && fake_world.jobs / 10 % 2;
}

static double cpu_seconds(const char *orders, const struct launch *launch, const struct job *job,
                          struct place place)
{
    AUTO_FREE char *who = xasprintf("%s %s", launch->dir, orders);
    double scatter =
        fake_order(orders, "layout", 1) * draw_normal(place.layout, who, 0) +
        fake_order(orders, "noise", 0) * draw_normal(place.layout, who, fake_world.jobs) +
        fake_order(orders, "offset", 0) * (fake_quarter(place.layout, launch->dir) == 3) +
        fake_order(orders, "crowd", 0) * place.crowded +
        fake_order(orders, "host", 0) *
            draw_normal(0, job->mode == JOB_LOCKSTEP ? "host" : who, fake_world.jobs);
    double cost = env_get(&launch->env, "FAKE_FRAMES")
                      ? fake_order(orders, is_busy(orders) ? "busy" : "cost", 0)
                      : 0;
    if (env_get(&launch->env, "FAKE_FRAMES") &&
        fmod((double)fake_world.jobs, fake_order(orders, "rare", INFINITY)) == 0)
        cost = 200;
    if (env_get(&launch->env, "FAKE_FRAMES") &&
        (double)fake_world.jobs < fake_order(orders, "wild", 0))
        cost += 3;
    double refills =
        job->mode == JOB_LOCKSTEP ? fake_order(orders, "refill_us", 0) / (double)job->turn_us : 0;
    return 1e-3 * fake_order(orders, "ms", 100) * (1 + cost / 100) * exp(scatter / 100) *
           (1 + refills);
}

/* The wall time that passes for each second in which a side may run. */
static double stretch_of(const struct job *job, size_t place_in_job)
{
    if (job->mode == JOB_LOCKSTEP)
        return (double)job->count;
    bool paused = job->mode == JOB_PAUSED && !place_in_job;
    return paused ? 1 + (double)job->pause_us / (double)job->turn_us : 1;
}

static double draw_rivals(const char *orders, const struct launch *launch, const struct job *job)
{
    struct rng rng = {rng_derive((uint64_t)fake_order(orders, "draws", 0), "rivals",
                                 fake_world.jobs * MAX_SIDES + (size_t)(launch - job->launches))};
    return rng_below(&rng, 3) ? 0 : fake_order(orders, "rivals", 0) * rng_unit(&rng);
}

static bool has_begun(const char *orders, const char *word)
{
    return (double)fake_world.jobs >= fake_order(orders, word, INFINITY);
}

static void run_launch(struct outcome *outcome, const struct launch *launch, const struct job *job,
                       struct place place)
{
    if (job->first_only && launch != job->launches)
        return;
    /* Under `fpab check`, the orders of the side's own commit follow the workload's. */
    const char *of_commit = env_get(&launch->env, "FAKE_ORDERS");
    AUTO_FREE char *orders = strlist_join(&launch->argv, " ");
    if (of_commit)
        string_replace(&orders, xasprintf("%s %s", orders, of_commit));
    if (has_begun(orders, "fails") || (place.crowded && fake_order(orders, "jostles", 0) > 0) ||
        (job->mode == JOB_LOCKSTEP && fake_order(orders, "clashes", 0) > 0)) {
        outcome->failure = NOTE(CODE_BAD_EXIT, "status", "exited with status 1");
        return;
    }
    double cpu_s = cpu_seconds(orders, launch, job, place),
           rivals = draw_rivals(orders, launch, job);
    if (fake_order(orders, "timed", 0) > 0)
        cpu_s /= (1 + rivals) * stretch_of(job, (size_t)(launch - job->launches));
    outcome->delayed_s = outcome->contended_s = rivals * cpu_s;
    double wall_s = cpu_s / (1 - fake_order(orders, "waits", 0)) + outcome->delayed_s;
    if (env_get(&launch->env, "FAKE_FRAMES") && fake_order(orders, "paced", 0) > 0)
        wall_s /= 1 + fake_order(orders, "cost", 0) / 100;
    if (env_get(&launch->env, "FAKE_FRAMES") &&
        fmod((double)fake_world.jobs, fake_order(orders, "naps_every", 1)) == 0)
        wall_s += cpu_s * fake_order(orders, "naps", 0) / 100;
    fake_world.now_s += wall_s;
    outcome->gauge_ns = is_busy(orders) ? 2600 : 2000;
    AUTO_FREE char *number = xasprintf("%g", fake_order(orders, "says", 0));
    const char *output = has_begun(orders, "differs")          ? launch->dir
                         : fake_order(orders, "silent", 0) > 0 ? ""
                         : fake_order(orders, "says", 0) > 0   ? number
                                                               : "done";
    outcome->output = job->keep_output ? xstrdup(output) : NULL;
    outcome->output_sha256 = hash_of_text(output);
    products_add(&outcome->products, PRODUCT_OUTPUT, NULL, output, strlen(output), NULL);
    outcome->life_cpu_s = cpu_s;
    add_reading(outcome, METRIC_CPU_TIME, 1e9 * cpu_s);
    add_reading(outcome, METRIC_WALL_TIME, 1e9 * wall_s);
    add_reading(outcome, METRIC_MAX_RSS, fake_order(orders, "rss_kib", 1000));
    add_reading(outcome, METRIC_SWITCHES, 1);
    if (job->mode != JOB_TRACE)
        return;
    strlist_take(&outcome->mapped, path_join(launch->dir, "prog"));
    outcome->left_group = fake_order(orders, "escapes", 0) > 0;
    outcome->ptrace_refused = fake_order(orders, "untraced", 0) > 0;
    if (fake_order(orders, "shares", 0) > 0)
        strlist_add(&outcome->sharing.files, "/data/out");
    double temporary = fake_order(orders, "temporary", 0);
    if (temporary > 0)
        strlist_take(&outcome->sharing.unique,
                     xasprintf("/fake/tmp/%td", temporary > 1 ? 0 : launch - job->launches));
}

/* The job of one lane, whose number is its runner's pid. */
static struct lane {
    struct job job;
    struct place place;
    double start_s, end_s;
    bool has_run;
    struct reply reply;
} lanes[CPU_SETSIZE];
static size_t busy_lanes, lane_count = 1;

static bool send_job(struct runner *runner, const struct job *job, const struct job_hooks *hooks,
                     struct error *err)
{
    (void)hooks, (void)err;
    struct lane *lane = &lanes[runner->pid];
    *lane = (struct lane){.place.layout = fake_world.entered, .start_s = fake_world.now_s};
    record_copy(&job_type, &lane->job, job);
    busy_lanes++;
    for (size_t i = 0; i < lane_count; i++)
        lanes[i].place.crowded |= busy_lanes > 1;
    return true;
}

/* A job is run only when its end is asked for, since others may be started beside it. */
static double end_of(const struct runner *runner)
{
    struct lane *lane = &lanes[runner->pid];
    const struct job *job = &lane->job;
    if (lane->has_run)
        return lane->end_s;
    double now_s = fake_world.now_s;
    fake_world.now_s = lane->start_s;
    fake_world.jobs++;
    if (has_begun(NULL, "stop"))
        raise((int)fake_order(NULL, "signal", SIGKILL));
    for (size_t i = 0; i < job->count; i++)
        run_launch(ARRAY_PUSH(lane->reply.outcomes, lane->reply.count), &job->launches[i], job,
                   lane->place);
    lane->has_run = true;
    lane->end_s = fake_world.now_s;
    fake_world.now_s = lane->start_s;
    fake_log("run", lane->end_s - lane->start_s, job->cpus);
    if (job->client_cpus)
        fake_log("client", lane->end_s - lane->start_s, job->client_cpus);
    fake_world.now_s = now_s;
    return lane->end_s;
}

static bool await_any(struct runner *const *runners, size_t count, size_t *first, struct error *err)
{
    *first = 0;
    for (size_t i = 0; i < count; i++) {
        double first_s = end_of(runners[*first]);
        *first = end_of(runners[i]) < first_s ? i : *first;
    }
    return interrupt_check(err);
}

static void abandon(struct runner *runner)
{
    lanes[runner->pid].has_run = true;
    lanes[runner->pid].end_s = fake_world.now_s;
}

static bool receive(struct runner *runner, const struct job_hooks *hooks, struct reply *reply,
                    struct error *err)
{
    (void)hooks;
    struct lane *lane = &lanes[runner->pid];
    double end_s = end_of(runner);
    fake_world.now_s = fmax(fake_world.now_s, end_s);
    *reply = lane->reply;
    job_release(&lane->job);
    busy_lanes--;
    return interrupt_check(err);
}

static bool add_lane(const struct runner *first, struct runner *lane, const struct strlist *folders,
                     struct error *err)
{
    (void)folders, (void)err;
    *lane = (struct runner){first->ops, (pid_t)lane_count++, -1};
    return true;
}

static void stop(struct runner *runner)
{
    lane_count -= runner->pid > 0;
}

/* It has no counters. */
static bool plan_passes(struct passes *passes, const cpu_set_t *cpus, const struct strlist *events,
                        const char *always, struct error *err)
{
    (void)cpus, (void)always, (void)err;
    (void)ARRAY_PUSH(passes->sets, passes->count);
    for (size_t i = 0; i < events->count; i++)
        *ARRAY_PUSH(passes->absent, passes->absent_count) =
            (struct absence){xstrdup(events->items[i]), reading_explain(READING_UNSUPPORTED)};
    return true;
}

const struct runner_ops fake_runner = {send_job,    await_any, abandon, receive,
                                       plan_passes, add_lane,  stop};
