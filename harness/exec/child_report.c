/* Turns what is known of a child that has ended into its outcome. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/exec/child.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"

static void add_reading(struct outcome *outcome, const char *metric, double value,
                        struct note *reason)
{
    *ARRAY_PUSH(outcome->readings, outcome->reading_count) =
        (struct reading){xstrdup(metric), reason ? NAN : round(value), reason};
}

/* The tracer has seen every process. Without one, the counter tells whether there were more than
 * the first, and then it has those too that rusage lacks. */
static double account_for_time(const struct child *child, struct outcome *outcome)
{
    bool company;
    double counted_s = tree_clock_read(&child->clock, &company);
    double cpu_s =
        child->tracer ? child->traced_cpu_s : fmax(child->waited_cpu_s, company ? counted_s : 0);
    outcome->counted = counted_s > 0;
    outcome->forked |= company && !child->tracer;
    outcome->unwaited_s =
        child->tracer || cpu_s > 1.05 * child->waited_cpu_s ? cpu_s - child->waited_cpu_s : 0;
    /* Its own tasks delay each other too, but only while the CPUs are all theirs. */
    cpu_set_t cpus = cpus_allowed();
    double lost_s =
        fmax(0, fmin(child->delay_s, CPU_COUNT(&cpus) * child->wall_s - cpu_s - child->idle_s));
    outcome->contended_s = fmax(0, lost_s - child->runner_cpu_s);
    outcome->delayed_s = lost_s + fmax(0, counted_s - cpu_s);
    return cpu_s;
}

static void add_times(const struct child *child, struct outcome *outcome)
{
    const struct serving *serving = &child->serving;
    double cpu_s = outcome->life_cpu_s = account_for_time(child, outcome), wall_s = child->wall_s;
    if (serving->mark_count) {
        bool has_end = serving->mark_count > 1;
        cpu_s = serving_cpu_s(child, cpu_s);
        wall_s = child->job->mode != JOB_LOCKSTEP
                     ? serving->client_wall_s
                     : (has_end ? serving->marks[1].wall_s : wall_s) - serving->marks[0].wall_s;
        outcome->served_from_s = serving->marks[0].monotonic_s;
        outcome->served_to_s = has_end ? serving->marks[1].monotonic_s : clock_seconds();
    }
    add_reading(outcome, METRIC_CPU_TIME, cpu_s * 1e9, NULL);
    add_reading(outcome, METRIC_WALL_TIME, wall_s * 1e9, NULL);
}

void child_report(struct child *child)
{
    struct outcome *outcome = child->outcome;
    if (child_failed(child))
        outcome->failure = child_failure(child);
    if (note_is(outcome->failure, CODE_BAD_EXIT) && WIFEXITED(child->status) &&
        !fd_size(child->errors))
        outcome->quiet_status = (uint64_t)WEXITSTATUS(child->status);
    if (outcome->failure || child->state != CHILD_EXITED)
        return;
    AUTO(strbuf) output = {0};
    if (!child_collect_products(child) ||
        (child->job->keep_output &&
         (lseek(child->output, 0, SEEK_SET) != 0 || !fd_read_all(child->output, &output)))) {
        outcome->failure = NOTE(CODE_OUTPUT_UNREADABLE, "message", strerror(errno));
        return;
    }
    outcome->output = xstrdup(output.data);
    if (child->job->mode == JOB_TRACE)
        ready_view_find_changed(&child->view, &outcome->changed);
    refusals_warn(&child->refusals, &outcome->warnings);
    if (child->failed_stage)
        notes_add(&outcome->warnings, note_copy(child->failed_stage));
    outcome->kernel_s = child->kernel_s;
    outcome->gauge_ns = gauge_mean_ns(&child->gauge);
    add_times(child, outcome);
    add_reading(outcome, METRIC_MAX_RSS, child->max_rss_kib, NULL);
    add_reading(outcome, METRIC_SWITCHES, child->switches, NULL);
    if (child->serving.mark_count < 2)
        counters_read(&child->counters);
    for (size_t i = 0; i < child->counters.count; i++) {
        const struct counter *counter = &child->counters.items[i];
        add_reading(outcome, counter->metric, (double)counter->value,
                    reading_explain(counter->state));
    }
}
