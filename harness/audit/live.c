#include "harness/audit/live.h"

#include <sys/param.h>
#include <unistd.h>

#include "harness/audit/stack_counter.h"
#include "harness/audit/subject.h"
#include "harness/distro/owners.h"
#include "harness/host/cpus.h"
#include "harness/process/interrupt.h"

/* One process unwinds for all CPUs, and keeps up with about this many samples a second. */
enum { FREQUENCY = 997, MIN_FREQUENCY = 19, MAX_TOTAL_FREQUENCY = 8000, OWN_FILES = 64 };

static bool plan(struct sampling *sampling, size_t *ring_bytes, struct stacks *stacks,
                 const cpu_set_t *cpus, struct error *err)
{
    /* Odd, so that it does not keep step with the kernel's tick. */
    uint64_t shared = MAX(MAX_TOTAL_FREQUENCY / (uint64_t)CPU_COUNT(cpus) | 1, MIN_FREQUENCY);
    if (!stacks->frequency)
        stacks->frequency = stacks->subject == SUBJECT_SYSTEM ? MIN(shared, FREQUENCY) : FREQUENCY;
    *sampling = unwinders_ask(stacks->frequency, (uint32_t)stacks->stack_bytes);
    /* A mapping that is lost spoils all of its process's samples, but its ring needs locked memory.
     */
    sampling->tracks_apart = true;
    sampling->tracks_apart = sampler_plan_stacks(sampling, ring_bytes, cpus, 1, err);
    if (!sampling->tracks_apart && !sampler_plan_stacks(sampling, ring_bytes, cpus, 1, err))
        return false;
    stacks->frequency = sampling->frequency;
    stacks->event = xstrdup(sampling_event(sampling));
    return true;
}

static bool sample(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                   struct error *err)
{
    cpu_set_t cpus = cpus_read(CPU_DIR "/online");
    if (!CPU_COUNT(&cpus))
        cpus = cpus_allowed();
    struct sampling sampling;
    size_t ring_bytes;
    AUTO(sampler) sampler = {0};
    AUTO(subject) subject = SUBJECT_INIT(stacks);
    if (!plan(&sampling, &ring_bytes, stacks, &cpus, err) ||
        !subject_start(&subject, &sampler, sampling, ring_bytes, &cpus, err))
        return false;
    size_t files = (size_t)sysconf(_SC_OPEN_MAX),
           taken = OWN_FILES + sampler.count + sampler.joined_count;
    AUTO(stack_counter)
    counter = {stacks, &sampling, files - MIN(files, taken), (uint32_t)getpid(),
               .spaces.strangers = true};
    double start = interrupt_awake_seconds();
    for (bool last = false; !last;) {
        samplers_wait(&(const struct sampler *){&sampler}, 1, subject.wakes);
        stacks->seconds = interrupt_awake_seconds() - start;
        last = subject_has_ended(&subject) || stacks->seconds >= time_limit_s || interrupt_signal();
        sampler_drain(&sampler, stack_counter_handle, &counter);
        observer_status(observer, "sampling: %.0f s, %ju stacks", stacks->seconds,
                        (uintmax_t)stacks->samples);
    }
    stacks->lost = sampler_lost(&sampler);
    sampler_release(&sampler);
    subject_release(&subject);
    stack_counter_finish(&counter);
    return true;
}

/* A deleted file, or one of another namespace, is not the one that a package has at its path. */
static void name_packages(struct stacks *stacks)
{
    AUTO(strlist) paths = {0};
    for (size_t i = 0; i < stacks->object_count; i++)
        strlist_add(&paths, stacks->objects[i].kind == OBJECT_FILE ? stacks->objects[i].path : "");
    AUTO(owners) owners = {0};
    struct error no_packages;
    owners_find(&owners, &paths, &no_packages);
    for (size_t i = 0; i < owners.count; i++) {
        stacks->objects[i].package = xstrdup(owners.items[i].binary);
        stacks->objects[i].source = xstrdup(owners.items[i].source);
    }
}

bool live_audit(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                struct error *err)
{
    interrupt_catch();
    if (!sample(stacks, time_limit_s, observer, err))
        return false;
    interrupt_forget();
    name_packages(stacks);
    return true;
}
