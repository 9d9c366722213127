/* Charges each second of a command to one phase, like a chess clock. The clock travels with the
 * observer, so code that starts another kind of work needs one line:
 *
 *     PHASE_SCOPE(observer, PHASE_LAYOUTS);
 *
 * The time until the end of that block then counts as layouts, but for any inner scope. Only the
 * command's own thread switches the clock: what a forked process does with its copy is lost. */
#pragma once

#include <sys/types.h>

#include "analysis/study/phases.h"
#include "harness/process/observer.h"

struct phase_clock {
    double (*now_s)(void); /* NULL until it is started */
    pid_t owner;
    enum phase phase;
    double switched_s, stored_s;
    struct phases unclaimed; /* the time that no study has been charged with yet */
    struct phases *study;    /* borrowed, as is its folder; both may be NULL */
    const char *dir;
};

/* Starts @clock in PHASE_PROBE. */
void phase_clock_start(struct phase_clock *clock, double (*now_s)(void));

/* All of these do nothing for an @observer that is NULL or has no started clock. */

/* Charges the time so far, and goes on in @phase. Returns the phase that it was in. Now and
 * then this also stores the study's phases, so a long step should switch regularly, if only
 * to the same phase. */
enum phase phase_switch(const struct observer *observer, enum phase phase);
/* Adds all time that is not yet charged, and all from now on, to the phases of a @study in @dir. */
void phase_clock_attach(const struct observer *observer, struct phases *study, const char *dir);
/* Stores the study's phases a last time. Later seconds go to the next study that is attached. */
void phase_clock_detach(const struct observer *observer);

struct phase_scope {
    const struct observer *observer;
    enum phase outer;
};

static inline void phase_scope_release(const struct phase_scope *scope)
{
    phase_switch(scope->observer, scope->outer);
}

#define PHASE_SCOPE(observer, phase) PHASE_SCOPE_AT(__LINE__, (observer), (phase))
#define PHASE_SCOPE_AT(line, observer, phase) PHASE_SCOPE_NAMED(line, observer, phase)
#define PHASE_SCOPE_NAMED(line, observer, phase)                                                   \
    __attribute__((unused)) AUTO(phase_scope)                                                      \
        phase_##line = {observer, phase_switch(observer, phase)}
