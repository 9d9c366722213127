/* Runs a command of a build under ptrace, and tells a follower what its processes do. */
#pragma once

#include "harness/ptrace/tracee.h"

struct follower {
    /* @pid is about to make a @call of FILTER_BUILD. A failure ends the following. */
    bool (*note_call)(void *context, pid_t pid, const struct call *call, struct error *err);
    void (*note_end)(void *context, pid_t pid, int wait_status);
    void *context;
    bool is_traced; /* set by follow_command(): false if the command had to run unwatched */
};

/* Runs the program at the path @argv[0], and returns when that has ended. *@exit_status is then
 * what a shell would report. All that the command left running dies when this process ends. */
bool follow_command(struct follower *follower, char *const *argv, int *exit_status,
                    struct error *err);
