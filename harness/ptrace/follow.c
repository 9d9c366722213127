#include "harness/ptrace/follow.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"

static _Noreturn void become(char *const *argv, const int *gate)
{
    bool traced;
    close(gate[1]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(gate[0], &traced, 1) == 1 && close(gate[0]) == 0 &&
        (!traced || call_filter_install(FILTER_BUILD)))
        execv(argv[0], argv);
    _exit(127);
}

/* A container may allow tracing, and still refuse a look into the tracee. */
static bool can_look_into(pid_t pid)
{
    static const char ours = 1;
    char theirs;
    return tracee_read(pid, (uintptr_t)&ours, &theirs, 1);
}

bool follow_command(struct follower *follower, char *const *argv, int *exit_status,
                    struct error *err)
{
    int gate[2];
    if (pipe(gate) != 0)
        return error_errno(err, "cannot start %s", argv[0]);
    AUTO_CLOSE int reader = gate[0];
    AUTO_CLOSE int writer = gate[1];
    pid_t first = fork();
    if (first == 0)
        become(argv, (const int[]){reader, writer});
    follower->is_traced = first > 0 && can_look_into(first) && tracee_seize(first);
    if (first < 0 || !fd_write_all(writer, &follower->is_traced, 1))
        return error_errno(err, "cannot start %s", argv[0]);
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        struct call call;
        if (WIFSTOPPED(status)) {
            if (tracee_stop_of(status) == TRACEE_CALL && tracee_call(pid, &call) &&
                !follower->note_call(follower->context, pid, &call, err))
                return false;
            tracee_resume(pid, status, false);
            continue;
        }
        follower->note_end(follower->context, pid, status);
        if (pid == first) {
            *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            return true;
        }
    }
    return error_errno(err, "cannot wait for %s", argv[0]);
}
