#include "harness/host/claim.h"

#include <sys/file.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/mem.h"
#include "harness/host/cpus.h"

/* How soon a core can be had, from the soonest to the latest. */
enum prospect { CORE_FREE, CORE_BUILT_ON, CORE_LAST_OF_A_BUILD, CORE_TAKEN };

/* One look at the candidates' cores, and the CPUs that are chosen from them. */
struct search {
    struct core_locks locks;
    enum prospect *prospects; /* one for each lock */
    cpu_set_t chosen;
};

static void search_release(struct search *search)
{
    core_locks_release(&search->locks);
    mem_free_at(&search->prospects);
}

static struct search search_open(const cpu_set_t *candidates)
{
    struct core_locks locks = core_locks_open(candidates);
    return (struct search){locks, .prospects = xcalloc(locks.count, sizeof(enum prospect))};
}

static enum prospect find_prospect(struct core_lock *lock, struct notice own)
{
    if (core_lock_has_earlier(lock, ACTIVITY_WAITING_TO_MEASURE, own) ||
        core_lock_has_earlier(lock, ACTIVITY_WAITING_TO_BUILD, own))
        return CORE_TAKEN;
    /* A build that posts no notice, or is suspended, will not leave when it is asked to. */
    struct notice last = {.since_cs = notice_begin(ACTIVITY_NONE).since_cs + 1};
    if (core_lock_has_earlier(lock, ACTIVITY_BUILDING_ONLY_HERE, last))
        return CORE_LAST_OF_A_BUILD;
    if (core_lock_has_earlier(lock, ACTIVITY_BUILDING, last))
        return CORE_BUILT_ON;
    bool is_free = core_lock_try(lock, LOCK_EX);
    core_lock_drop(lock);
    return is_free ? CORE_FREE : CORE_TAKEN;
}

static void search_look(struct search *search, struct notice own)
{
    CPU_ZERO(&search->chosen);
    for (size_t i = 0; i < search->locks.count; i++)
        search->prospects[i] = find_prospect(&search->locks.items[i], own);
}

static bool is_chosen(const struct search *search, const struct core_lock *lock)
{
    return cpus_overlap(&search->chosen, &lock->cpus);
}

/* Chooses CPUs of @among on the cores with that @prospect, until @count are chosen. It goes from
 * the top, because CPU 0 takes the most interrupts. */
static void choose_among(struct search *search, const cpu_set_t *among, enum prospect prospect,
                         size_t count, bool siblings)
{
    for (size_t i = search->locks.count; i-- > 0;) {
        const struct core_lock *lock = &search->locks.items[i];
        size_t missing = count - (size_t)CPU_COUNT(&search->chosen);
        if (!missing || search->prospects[i] != prospect || (!siblings && is_chosen(search, lock)))
            continue;
        cpu_set_t left;
        CPU_OR(&left, &lock->cpus, &search->chosen);
        CPU_XOR(&left, &left, &search->chosen);
        CPU_AND(&left, &left, among);
        left = cpus_take(&left, siblings ? missing : 1);
        CPU_OR(&search->chosen, &search->chosen, &left);
    }
}

/* Isolated CPUs are the quietest. */
static void choose(struct search *search, const cpu_set_t *candidates, size_t count,
                   enum prospect from, enum prospect to)
{
    cpu_set_t choices[] = {cpus_read(CPU_DIR "/isolated"), *candidates};
    for (int siblings = 0; siblings < 2; siblings++)
        for (enum prospect prospect = from; prospect <= to; prospect++)
            for (size_t i = 0; i < COUNT_OF(choices); i++)
                choose_among(search, &choices[i], prospect, count, siblings);
}

/* Locks the chosen cores, or none of them. */
static bool lock_chosen(struct search *search)
{
    bool all = true;
    for (size_t i = 0; all && i < search->locks.count; i++) {
        struct core_lock *lock = &search->locks.items[i];
        all = !is_chosen(search, lock) ||
              (search->prospects[i] != CORE_TAKEN && core_lock_try(lock, LOCK_EX));
    }
    for (size_t i = 0; !all && i < search->locks.count; i++)
        core_lock_drop(&search->locks.items[i]);
    return all;
}

/* Moves the locks that @search holds, and their chosen CPUs, into @claim. */
static void keep_held(struct claim *claim, struct search *search)
{
    struct notice measuring = notice_begin(ACTIVITY_MEASURING);
    for (size_t i = 0; i < search->locks.count; i++) {
        struct core_lock *lock = &search->locks.items[i];
        if (!lock->held)
            continue;
        notice_post(lock->fd, measuring);
        CPU_AND(&lock->cpus, &lock->cpus, &search->chosen);
        CPU_OR(&claim->cpus, &claim->cpus, &lock->cpus);
        *ARRAY_PUSH(claim->locks.items, claim->locks.count) = *lock;
        lock->fd = -1;
    }
}

bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err)
{
    AUTO(search) search = search_open(candidates);
    struct notice own = notice_begin(ACTIVITY_WAITING_TO_MEASURE);
    struct waiting waiting = {observer, .told = false};
    do {
        search_look(&search, own);
        choose(&search, candidates, count, CORE_FREE, CORE_LAST_OF_A_BUILD);
        choose(&search, candidates, count, CORE_TAKEN, CORE_TAKEN);
        if ((size_t)CPU_COUNT(&search.chosen) == count && lock_chosen(&search)) {
            keep_held(claim, &search);
            return true;
        }
        for (size_t i = 0; i < search.locks.count; i++) {
            const struct core_lock *lock = &search.locks.items[i];
            notice_post(lock->fd, is_chosen(&search, lock) ? own : (struct notice){0});
        }
        core_locks_tell(&search.locks, own, &waiting);
    } while (waiting_nap(&waiting, err));
    return false;
}

bool claim_more(struct claim *claim, const cpu_set_t *candidates, size_t count, bool wait,
                const struct observer *observer, struct error *err)
{
    cpu_set_t one_each = cores_take(cores_find, candidates, cores_count(cores_find, candidates));
    size_t held = (size_t)CPU_COUNT(&claim->cpus);
    AUTO(search) search = search_open(&one_each);
    search_look(&search, notice_begin(ACTIVITY_WAITING_TO_MEASURE));
    for (size_t i = 0; i < search.locks.count; i++)
        if (cores_overlap(cores_find, &search.locks.items[i].cpus, &claim->cpus))
            search.prospects[i] = CORE_TAKEN;
    choose_among(&search, &one_each, CORE_FREE, count - MIN(count, held), false);
    for (size_t i = 0; i < search.locks.count; i++)
        if (is_chosen(&search, &search.locks.items[i]))
            core_lock_try(&search.locks.items[i], LOCK_EX);
    keep_held(claim, &search);
    size_t possible = MIN(count, search.locks.count);
    if (!wait || (size_t)CPU_COUNT(&claim->cpus) >= possible)
        return true;
    /* Two runs that each kept some cores while they waited for more would wait for ever. */
    claim_release(claim);
    return claim_exclusive(claim, &one_each, possible, observer, err);
}

bool claim_is_wanted(const struct claim *claim)
{
    struct notice now = notice_begin(ACTIVITY_NONE);
    for (size_t i = 0; i < claim->locks.count; i++)
        if (core_lock_has_earlier(&claim->locks.items[i], ACTIVITY_WAITING_TO_MEASURE, now) ||
            core_lock_has_earlier(&claim->locks.items[i], ACTIVITY_WAITING_TO_BUILD, now))
            return true;
    return false;
}

void claim_shrink(struct claim *claim, const cpu_set_t *keep)
{
    size_t kept = 0;
    for (size_t i = 0; i < claim->locks.count; i++) {
        struct core_lock *lock = &claim->locks.items[i];
        if (cpus_overlap(&lock->cpus, keep)) {
            claim->locks.items[kept++] = *lock;
            continue;
        }
        notice_post(lock->fd, (struct notice){0});
        core_lock_drop(lock);
        fd_close_at(&lock->fd);
    }
    claim->locks.count = kept;
    CPU_AND(&claim->cpus, &claim->cpus, keep);
}

cpu_set_t claim_busy_cpus(void)
{
    cpu_set_t candidates = cpus_candidates(NULL), busy = {0};
    AUTO(core_locks) locks = core_locks_open(&candidates);
    for (size_t i = 0; i < locks.count; i++) {
        if (!core_lock_try(&locks.items[i], LOCK_EX))
            CPU_OR(&busy, &busy, &locks.items[i].cpus);
        core_lock_drop(&locks.items[i]);
    }
    return busy;
}

void claim_release(struct claim *claim)
{
    core_locks_release(&claim->locks);
    *claim = (struct claim){0};
}
