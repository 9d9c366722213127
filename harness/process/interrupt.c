#include "harness/process/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "harness/process/clock.h"

static volatile sig_atomic_t caught;
static _Atomic long suspended_ms;

static void remember(int number)
{
    caught = number;
}

static void suspend(int number)
{
    int saved_errno = errno;
    double start = clock_seconds();
    struct sigaction ours;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    raise(number);
    sigaction(number, &ours, NULL);
    suspended_ms += (long)(1e3 * (clock_seconds() - start));
    errno = saved_errno;
}

double interrupt_awake_seconds(void)
{
    return clock_seconds() - 1e-3 * (double)suspended_ms;
}

void interrupt_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        sigaction(numbers[i], NULL, &old);
        /* Honour nohup. */
        if (numbers[i] != SIGHUP || old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = remember}, NULL);
    }
    sigaction(SIGTSTP,
              &(struct sigaction){.sa_handler = suspend, .sa_flags = SA_RESTART | SA_NODEFER},
              NULL);
    /* A file size limit should read as a failed write, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* Nor should a reader of the progress that goes away end a study. */
    signal(SIGPIPE, SIG_IGN);
    /* If it was inherited as ignored, children could not be waited for. */
    signal(SIGCHLD, SIG_DFL);
}

int interrupt_signal(void)
{
    return caught;
}

void interrupt_forget(void)
{
    caught = 0;
}

bool interrupt_check(struct error *err)
{
    return !caught || error_set(err, "interrupted");
}

bool interrupt_nap(struct error *err)
{
    usleep(50000);
    return interrupt_check(err);
}

void interrupt_reset(void)
{
    for (int number = 1; number <= SIGSYS; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
