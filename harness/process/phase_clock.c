#include "harness/process/phase_clock.h"

#include <math.h>
#include <unistd.h>

/* A kill loses about this share of the time, within these limits. A write can take milliseconds. */
#define UNSTORED_SHARE 0.05
#define LEAST_UNSTORED_S 0.5
#define MOST_UNSTORED_S 30

void phase_clock_start(struct phase_clock *clock, double (*now_s)(void))
{
    *clock = (struct phase_clock){now_s, getpid(), PHASE_PROBE, now_s(), .unclaimed.known = true};
}

static struct phase_clock *clock_of(const struct observer *observer)
{
    return observer && observer->phases && observer->phases->now_s ? observer->phases : NULL;
}

static void charge(struct phase_clock *clock, bool must_store)
{
    double now_s = clock->now_s();
    clock->unclaimed.seconds[clock->phase] += now_s - clock->switched_s;
    clock->switched_s = now_s;
    if (!clock->study)
        return;
    phases_add(clock->study, &clock->unclaimed);
    clock->unclaimed = (struct phases){.known = true};
    double due_s =
        fmax(LEAST_UNSTORED_S, fmin(UNSTORED_SHARE * phases_total(clock->study), MOST_UNSTORED_S));
    if ((must_store || now_s - clock->stored_s >= due_s) && getpid() == clock->owner) {
        phases_store(clock->study, clock->dir);
        clock->stored_s = now_s;
    }
}

enum phase phase_switch(const struct observer *observer, enum phase phase)
{
    struct phase_clock *clock = clock_of(observer);
    if (!clock)
        return phase;
    charge(clock, false);
    enum phase before = clock->phase;
    clock->phase = phase;
    return before;
}

void phase_clock_attach(const struct observer *observer, struct phases *study, const char *dir)
{
    struct phase_clock *clock = clock_of(observer);
    if (!clock)
        return;
    clock->study = study;
    clock->dir = dir;
    charge(clock, true);
}

void phase_clock_detach(const struct observer *observer)
{
    struct phase_clock *clock = clock_of(observer);
    if (!clock)
        return;
    charge(clock, true);
    clock->study = NULL;
    clock->dir = NULL;
}
