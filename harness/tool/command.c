#include "harness/tool/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/interrupt.h"
#include "harness/sandbox/view_entry.h"

enum { TAIL_BYTES = 8192, TAIL_LINES = 12, POLL_MS = 100, GRACE_POLLS = 20 };

char *command_describe_status(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return xasprintf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                         strsignal(WTERMSIG(wait_status)));
    return xasprintf("exited with status %d", WEXITSTATUS(wait_status));
}

char *command_tail(int fd)
{
    char bytes[TAIL_BYTES + 1];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t got = pread(fd, bytes, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    for (ssize_t i = 0; i < got; i++)
        if (!bytes[i])
            bytes[i] = '?';
    bytes[got > 0 ? got : 0] = '\0';
    /* The end of a word that was cut could be that of a secret. */
    return text_tail(bytes + (size > TAIL_BYTES ? strcspn(bytes, " \t\n") : 0), TAIL_LINES);
}

static _Noreturn void become(const struct command *command, const char *program, int out,
                             int errors, pid_t parent)
{
    interrupt_reset();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(127);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool redirected = dup2(nothing, 0) >= 0 && dup2(out, 1) >= 0 && dup2(errors, 2) >= 0;
    struct error err;
    bool refused = redirected && !view_enter(command->view, &err);
    if (redirected && !refused && (!command->dir || chdir(command->dir) == 0))
        execve(program, (char *const *)command->argv, command->env ? command->env->items : environ);
    const char *cause = refused ? err.text : strerror(errno);
    fd_write_all(2, cause, strlen(cause));
    _exit(127);
}

/* The poll's timeout covers a signal that lands just before it, and a kernel without pidfds. */
static bool wait_for(pid_t pid, int *status, struct error *err)
{
    AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    for (int asked = 0;;) {
        pid_t ended = waitpid(pid, status, WNOHANG);
        if (ended < 0)
            return error_errno(err, "cannot wait for a child");
        if (ended)
            return interrupt_check(err);
        if (interrupt_signal())
            kill(pid, asked++ < GRACE_POLLS ? SIGTERM : SIGKILL);
        poll(&(struct pollfd){pidfd, POLLIN, 0}, 1, POLL_MS);
    }
}

bool command_run(const struct command *command, struct error *err)
{
    if (!interrupt_check(err))
        return false;
    const char *name = command->argv[0];
    AUTO_FREE char *program = view_find_program(command->view, command->env, command->dir,
                                                command->program ? command->program : name);
    if (!program)
        return error_set(err, "'%s' is not installed: install the package %s", name,
                         command->package ? command->package : path_base(name));
    AUTO_CLOSE int errors = command->log
                                ? open(command->log, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                                : memfd_create("log", MFD_CLOEXEC);
    AUTO_CLOSE int out = command->output ? memfd_create("output", MFD_CLOEXEC) : -1;
    pid_t parent = getpid();
    pid_t pid = errors < 0 || (command->output && out < 0) ? -1 : fork();
    if (pid < 0)
        return error_errno(err, "cannot start %s", name);
    if (pid == 0)
        become(command, program, command->output ? out : errors, errors, parent);
    int status;
    if (!wait_for(pid, &status, err))
        return false;
    if (status != 0) {
        AUTO_FREE char *how = command_describe_status(status);
        AUTO_FREE char *tail = command_tail(errors);
        return error_set(err, "%s %s%s", path_base(name), how, tail);
    }
    if (!command->output)
        return true;
    AUTO(strbuf) text = {0};
    if (lseek(out, 0, SEEK_SET) != 0 || !fd_read_all(out, &text))
        return error_errno(err, "cannot read the output of %s", name);
    *command->output = text_chomp(strbuf_take(&text));
    return true;
}

bool command_pass_through(char *const *argv, int *exit_status, struct error *err)
{
    pid_t pid;
    int status;
    errno = posix_spawn(&pid, argv[0], NULL, NULL, argv, environ);
    if (errno || waitpid(pid, &status, 0) < 0)
        return error_errno(err, "cannot run %s", argv[0]);
    *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return true;
}

char *command_output(const char *const *argv)
{
    char *output = NULL;
    struct error ignored; /* a caller that needs the cause uses command_run() */
    command_run(&(struct command){.argv = argv, .output = &output}, &ignored);
    return output;
}
