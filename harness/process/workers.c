#include "harness/process/workers.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/process/interrupt.h"
#include "harness/process/process.h"

/* Lives in shared memory, so that the child can fill in @failure. */
struct slot {
    pid_t pid;
    size_t job;
    struct error failure;
};

static _Noreturn void run_job(const struct workers *workers, struct slot *slot, pid_t parent)
{
    /* SIGTERM fails the command that is being waited for, and so leads to the sweep below. */
    interrupt_catch();
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sched_setaffinity(0, sizeof(*workers->cpus), workers->cpus);
    bool ok = getppid() == parent && workers->work(workers->context, slot->job, &slot->failure);
    process_kill_descendants();
    /* A note would lie in this process's heap, where the parent cannot read it. */
    slot->failure.note = NULL;
    _exit(!ok);
}

static bool start(const struct workers *workers, struct slot *slot, struct pollfd *watch,
                  size_t job, struct error *err)
{
    slot->job = job;
    error_format(&slot->failure, "its worker process died");
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        return error_errno(err, "cannot start a worker");
    if (pid == 0)
        run_job(workers, slot, parent);
    slot->pid = pid;
    /* Without a pidfd, the poll's timeout notices the end instead. */
    *watch = (struct pollfd){(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    return true;
}

/* Returns whether the slot's job has ended. */
static bool collect(const struct workers *workers, struct slot *slot, struct pollfd *watch, bool ok)
{
    int status = 1;
    if (!ok)
        kill(slot->pid, SIGTERM);
    if (waitpid(slot->pid, &status, WNOHANG) == 0)
        return false;
    slot->pid = 0;
    fd_close_at(&watch->fd);
    if (ok)
        workers->done(workers->context, slot->job, status ? &slot->failure : NULL);
    return true;
}

bool workers_run(const struct workers *workers, struct error *err)
{
    size_t width = (size_t)CPU_COUNT(workers->cpus);
    struct slot *slots = mmap(NULL, width * sizeof(*slots), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        return error_errno(err, "cannot start workers");
    AUTO_FREE struct pollfd *watches = xcalloc(width, sizeof(*watches));
    for (size_t i = 0; i < width; i++)
        watches[i].fd = -1;
    bool ok = true;
    for (size_t next = 0, running = 0; running || (ok && next < workers->jobs);) {
        for (size_t i = 0; i < width; i++)
            for (; ok && !slots[i].pid && next < workers->jobs; next++)
                if (!workers->is_wanted || workers->is_wanted(workers->context, next)) {
                    ok = start(workers, &slots[i], &watches[i], next, err);
                    running += ok;
                }
        poll(watches, width, running ? 100 : 0);
        ok = ok && interrupt_check(err);
        if (ok && running && workers->tick)
            workers->tick(workers->context);
        for (size_t i = 0; i < width; i++)
            if (slots[i].pid && collect(workers, &slots[i], &watches[i], ok))
                running--;
    }
    munmap(slots, width * sizeof(*slots));
    return ok;
}
