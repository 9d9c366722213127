#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/process/interrupt.h"
#include "harness/tool/command.h"
#include "tests/unit/support.h"

enum { GIVE_UP_S = 60 };

/* A signal is remembered for good, so each case has a process of its own. */
static void expect_in_child(bool (*holds)(void))
{
    pid_t pid = fork();
    if (pid == 0) {
        alarm(GIVE_UP_S);
        interrupt_catch();
        _exit(!holds());
    }
    int status = -1;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static bool is_interrupted(const char *script)
{
    struct error err;
    return !command_run(&(struct command){.argv = ARGV("sh", "-c", script)}, &err) &&
           strcmp(err.text, "interrupted") == 0;
}

static void raise_term(void)
{
    raise(SIGTERM);
}

static void abort_on_fork(void)
{
    _exit(2);
}

static bool signalled_before_the_start(void)
{
    raise_term();
    pthread_atfork(abort_on_fork, NULL, NULL);
    return is_interrupted("true");
}

TEST(nothing_starts_after_a_signal)
{
    expect_in_child(signalled_before_the_start);
}

static bool signalled_before_the_wait(void)
{
    pthread_atfork(NULL, raise_term, NULL);
    return is_interrupted("exec sleep 999");
}

TEST(a_signal_between_the_fork_and_the_wait_ends_the_tool)
{
    expect_in_child(signalled_before_the_wait);
}

static bool signalled_by_a_deaf_tool(void)
{
    return is_interrupted("trap '' TERM; kill $PPID; exec sleep 999");
}

TEST(a_tool_that_ignores_the_signal_is_killed)
{
    expect_in_child(signalled_by_a_deaf_tool);
}

static pid_t starter;

static void kill_the_starter(void)
{
    kill(starter, SIGKILL);
    while (getppid() == starter)
        usleep(1000);
}

static bool orphaned_at_birth(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        starter = getpid();
        pthread_atfork(NULL, NULL, kill_the_starter);
        _exit(is_interrupted("exit 42"));
    }
    size_t reaped = 0;
    for (int status; wait(&status) > 0; reaped++)
        if (WIFEXITED(status) && WEXITSTATUS(status) == 42)
            return false;
    return reaped == 2;
}

TEST(a_tool_does_not_start_if_we_died_meanwhile)
{
    expect_in_child(orphaned_at_birth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_starts_after_a_signal),
        cmocka_unit_test(a_signal_between_the_fork_and_the_wait_ends_the_tool),
        cmocka_unit_test(a_tool_that_ignores_the_signal_is_killed),
        cmocka_unit_test(a_tool_does_not_start_if_we_died_meanwhile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
