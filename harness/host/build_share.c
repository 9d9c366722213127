#include "harness/host/build_share.h"

#include <math.h>
#include <sys/file.h>

#include "harness/host/cgroup.h"
#include "harness/host/core_locks.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/process/phase_clock.h"

#define LONGEST_TURN_S 60
#define LONGEST_PAUSING_S 5
#define CONFINE_INTERVAL_S 1

struct share {
    struct core_locks locks; /* the workers inherit these, so they outlast a killed fpab */
    cpu_set_t allowed, own;
    cpu_set_t *cpus;
    struct notice building;
    struct notice queued; /* no notice unless the jobs have no CPU */
    struct waiting waiting;
    enum phase phase; /* that of the jobs while they have a CPU */
    bool paused;
    double turn_ends_s; /* until then, the jobs keep their last core */
    double confined_s;  /* when their processes were last moved */
};

static void share_release(struct share *share)
{
    phase_switch(share->waiting.observer, share->phase);
    core_locks_release(&share->locks);
    sched_setaffinity(0, sizeof(share->allowed), &share->allowed);
}

/* Takes the cores that can be had. Returns the CPUs on which the jobs may go on: those of the
 * cores that are held, and that no measurement has asked for. */
static cpu_set_t take_cores(struct share *share)
{
    /* Jobs that have a core come after all who wait. */
    struct notice place =
        share->queued.activity ? share->queued : notice_begin(ACTIVITY_WAITING_TO_BUILD);
    cpu_set_t cpus = share->own;
    const struct core_lock *lowest = NULL;
    for (size_t i = share->locks.count; i-- > 0;) {
        struct core_lock *lock = &share->locks.items[i];
        if (!core_lock_has_earlier(lock, ACTIVITY_WAITING_TO_MEASURE, place) &&
            (lock->held || core_lock_try(lock, LOCK_SH)))
            CPU_OR(&cpus, &cpus, &lock->cpus);
        lowest = lock->held ? lock : lowest;
    }
    /* Jobs that cannot all be paused never free their core, so they had better go on and end. */
    bool keeps_core = clock_seconds() < share->turn_ends_s ||
                      (share->queued.activity && notice_age_seconds(place) > LONGEST_PAUSING_S);
    return !CPU_COUNT(&cpus) && lowest && keeps_core ? lowest->cpus : cpus;
}

/* Keeps the @running jobs, and this process, to @cpus. Without any, it pauses the jobs. Returns
 * false if one of their processes may still run elsewhere. */
static bool confine(struct share *share, const struct pids *running, const cpu_set_t *cpus)
{
    share->confined_s = clock_seconds();
    sched_setaffinity(0, sizeof(*cpus), CPU_COUNT(cpus) ? cpus : &share->allowed);
    if (!CPU_COUNT(cpus)) {
        share->paused = true;
        return process_trees_pause(running);
    }
    bool moved = process_trees_move(running, cpus);
    if (share->paused)
        process_trees_resume(running);
    share->paused = false;
    return moved;
}

static void join_or_leave_queue(struct share *share)
{
    bool has_cpus = CPU_COUNT(share->cpus) > 0;
    if (!has_cpus && !share->queued.activity) {
        share->queued = notice_begin(ACTIVITY_WAITING_TO_BUILD);
        share->waiting = (struct waiting){share->waiting.observer, .told = false};
    } else if (has_cpus && share->queued.activity) {
        share->turn_ends_s =
            clock_seconds() + fmin(notice_age_seconds(share->queued), LONGEST_TURN_S);
        share->queued = (struct notice){0};
    }
}

static void post_notices(const struct share *share)
{
    struct notice building = share->building;
    for (size_t i = 0; i < share->locks.count; i++) {
        const struct core_lock *lock = &share->locks.items[i];
        building.activity =
            CPU_EQUAL(&lock->cpus, share->cpus) ? ACTIVITY_BUILDING_ONLY_HERE : ACTIVITY_BUILDING;
        notice_post(lock->fd, lock->held ? building : share->queued);
    }
}

static void review(void *context, const struct pids *running)
{
    struct share *share = context;
    cpu_set_t cpus = take_cores(share), usual;
    CPU_OR(&usual, &share->allowed, &share->own);
    bool must_drop = false;
    for (size_t i = 0; i < share->locks.count; i++)
        must_drop |=
            share->locks.items[i].held && !cpus_overlap(&cpus, &share->locks.items[i].cpus);
    /* A build may set its own affinity, as with taskset, so its processes are checked again. */
    bool must_check = CPU_COUNT(&cpus) && !CPU_EQUAL(&cpus, &usual) &&
                      clock_seconds() - share->confined_s > CONFINE_INTERVAL_S;
    bool is_confined = (must_drop || must_check || !CPU_EQUAL(&cpus, share->cpus)) &&
                       confine(share, running, &cpus);
    *share->cpus = cpus;
    join_or_leave_queue(share);
    for (size_t i = 0; is_confined && i < share->locks.count; i++)
        if (!cpus_overlap(&cpus, &share->locks.items[i].cpus))
            core_lock_drop(&share->locks.items[i]);
    phase_switch(share->waiting.observer, share->queued.activity ? PHASE_WAIT : share->phase);
    post_notices(share);
    if (share->queued.activity)
        core_locks_tell(&share->locks, share->queued, &share->waiting);
}

bool build_share_run(const struct workers *workers, cpu_set_t *cpus,
                     const struct observer *observer, struct error *err)
{
    cpu_set_t allowed = cpus_allowed(), most;
    CPU_OR(&most, &allowed, cpus);
    AUTO(share)
    share = {core_locks_open(&allowed),
             allowed,
             *cpus,
             cpus,
             notice_begin(ACTIVITY_BUILDING),
             .waiting.observer = observer,
             .phase = phase_switch(observer, PHASE_WAIT)};
    struct workers shared = *workers;
    shared.cpus = cpus;
    size_t jobs = cgroup_build_jobs("", (size_t)CPU_COUNT(&most));
    return workers_run_steered(&shared, &(struct steering){jobs, review, &share}, err);
}
