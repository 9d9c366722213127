/* Tells from /proc whether a process that is doing nothing will go on by itself. */
#pragma once

#include <sys/types.h>

/* The kinds are in order: of several threads or processes, the greatest describes them all. */
enum wait_kind {
    WAIT_FOR_EVER, /* only another process can wake it */
    WAIT_TIMED,    /* a time limit may wake it too, as in an event loop; or nothing is known */
    WAIT_NONE,     /* it is at work, or waits for a disk */
    WAIT_SLEEP,    /* it has chosen to sleep, or has set a timer, and will go on after that */
};

/* A sleep of over @longest_s counts as one for ever. */
enum wait_kind waits_of_process(pid_t pid, double longest_s);
