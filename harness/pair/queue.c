#include "harness/pair/queue.h"

#include <stdlib.h>
#include <string.h>

#include "harness/host/cpus.h"

/* How far the other lanes may get ahead of one that is slow. */
enum { MAX_PAIRS_FOR_EACH_LANE = 8 };

/* Returns the first lane without a pair, which may lie beyond those that are in use. */
static size_t idle_lane(const struct pair_runner *runner)
{
    cpu_set_t busy = {0};
    for (size_t i = 0; i < runner->running_count; i++)
        CPU_SET(runner->running[i]->lane, &busy);
    size_t lane = 0;
    while (CPU_ISSET(lane, &busy))
        lane++;
    return lane;
}

bool pair_queue_has_room(const struct pair_queue *queue)
{
    size_t lanes = queue->runner->use.count;
    return !queue->is_draining && idle_lane(queue->runner) < lanes &&
           queue->count < MAX_PAIRS_FOR_EACH_LANE * lanes;
}

/* Writing a layout or judging a pair must take no time from a core that is measuring. If the kernel
 * refuses, its scheduler will still prefer the idle CPU. */
static void work_in_lane(struct pair_queue *queue, size_t lane)
{
    cpu_set_t cpus;
    if (queue->runner->use.most < 2 ||
        !cpus_parse(&cpus, queue->runner->setup->lane_cpus[lane].own))
        return;
    if (!CPU_COUNT(&queue->usual_cpus))
        queue->usual_cpus = cpus_allowed();
    sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void work_anywhere(const struct pair_queue *queue)
{
    if (CPU_COUNT(&queue->usual_cpus))
        sched_setaffinity(0, sizeof(queue->usual_cpus), &queue->usual_cpus);
}

bool pair_queue_add(struct pair_queue *queue, struct pair_run run, struct error *err)
{
    size_t lane = idle_lane(queue->runner);
    struct pair_run *own = *ARRAY_PUSH(queue->runs, queue->count) = xcalloc(1, sizeof(*own));
    *own = run;
    work_in_lane(queue, lane);
    return pair_runner_start(queue->runner, own, lane, err);
}

bool pair_queue_wait(struct pair_queue *queue, struct error *err)
{
    struct pair_runner *runner = queue->runner;
    const struct session *session = runner->setup->trial->session;
    struct pair_run *run;
    work_anywhere(queue);
    if (!pair_runner_await(runner, &run, err))
        return false;
    work_in_lane(queue, run->lane);
    if (!pair_runner_finish(runner, run, err))
        return false;
    runner->pair_s = run->seconds =
        (session_now(session) - run->start_s) / (double)runner->use.count;
    /* Files that all lanes share can be read into other memory only while none has them open. */
    queue->is_draining = runner->unshared_files.count && runner->running_count;
    if (session->study.plan.auto_lanes)
        lane_use_review(&runner->use, session_now(session));
    return judge_pair(queue->judge, run, err);
}

bool pair_queue_take(struct pair_queue *queue, struct pair_run *run)
{
    if (!queue->count || !queue->runs[0]->is_judged)
        return false;
    *run = *queue->runs[0];
    free(queue->runs[0]);
    memmove(queue->runs, queue->runs + 1, --queue->count * sizeof(struct pair_run *));
    return true;
}

void pair_queue_release(struct pair_queue *queue)
{
    work_anywhere(queue);
    pair_runner_stop(queue->runner);
    for (size_t i = 0; i < queue->count; i++) {
        pair_run_release(queue->runs[i]);
        free(queue->runs[i]);
    }
    free(queue->runs);
}
