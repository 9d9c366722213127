/* Linked into a copy of fpab with ld's --wrap, this fails one system call in each run: the first
 * whose path has not failed before. A path is the call and its nearest callers; each write to the
 * study is a path of its own. The file $FPAB_FAULTS remembers them, across runs and forks. */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/mem.h"
#include "analysis/base/rng.h"

enum { CALLERS = 5, MAX_PATHS = 30000 };

struct faults {
    char fired[256]; /* the call and its callers' addresses; the test clears it */
    size_t count;
    uint64_t paths[MAX_PATHS];
};

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
extern char __executable_start[], etext[];
static struct faults *faults;
static uint64_t study_writes;

__attribute__((constructor)) static void open_faults(void)
{
    void *caller;
    /* Its first call loads a library. */
    backtrace(&caller, 1);
    const char *path = getenv("FPAB_FAULTS");
    AUTO_CLOSE int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd >= 0 && ftruncate(fd, sizeof(*faults)) == 0)
        faults = mmap(NULL, sizeof(*faults), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

__attribute__((noinline)) static bool fails(const char *call, int error, bool changes_study)
{
    if (!faults || faults->fired[0])
        return false;
    void *frames[2 + CALLERS];
    char text[sizeof(faults->fired)];
    int length = snprintf(text, sizeof(text), "%s", call);
    for (int i = 2, count = backtrace(frames, COUNT_OF(frames)); i < count; i++)
        if ((char *)frames[i] > __executable_start && (char *)frames[i] < etext)
            length += snprintf(text + length, sizeof(text) - (size_t)length, " %tx",
                               (char *)frames[i] - __executable_start - 1);
    uint64_t path = rng_derive(0, text, changes_study ? ++study_writes : 0);
    for (size_t i = 0; i < faults->count; i++)
        if (faults->paths[i] == path)
            return false;
    if (__atomic_exchange_n(faults->fired, text[0], __ATOMIC_SEQ_CST))
        return false;
    faults->paths[faults->count++] = path;
    memcpy(faults->fired, text, sizeof(text));
    errno = error;
    return true;
}

static bool in_study(const char *path)
{
    return strncmp(path, "study", strlen("study")) == 0;
}

static bool is_study_file(int fd)
{
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
    char target[512] = {0};
    return readlink(link, target, sizeof(target) - 1) > 0 && strstr(target, "/study/");
}

/* The Makefile reads the names from the lines that start with these. */
#define DECLARE(name, type, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters
#define WRAP(name, type, parameters, arguments, failure, error, changes_study)                     \
    DECLARE(name, type, parameters);                                                               \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(#name, error, changes_study) ? failure : __real_##name arguments;             \
    }

/* clang-format off */
WRAP(read, ssize_t, (int fd, void *to, size_t size), (fd, to, size), -1, EIO, false)
WRAP(rename, int, (const char *from, const char *to), (from, to), -1, ENOSPC, in_study(to))
WRAP(mkdir, int, (const char *path, mode_t mode), (path, mode), -1, ENOSPC, in_study(path))
WRAP(unlink, int, (const char *path), (path), -1, EIO, in_study(path))
WRAP(rmdir, int, (const char *path), (path), -1, EIO, false)
WRAP(chdir, int, (const char *path), (path), -1, EIO, false)
WRAP(chmod, int, (const char *path, mode_t mode), (path, mode), -1, EIO, false)
WRAP(truncate, int, (const char *path, off_t size), (path, size), -1, EIO, true)
WRAP(fdatasync, int, (int fd), (fd), -1, EIO, true)
WRAP(flock, int, (int fd, int how), (fd, how), -1, ENOLCK, false)
WRAP(fopen, FILE *, (const char *path, const char *how), (path, how), NULL, EMFILE, false)
WRAP(opendir, DIR *, (const char *path), (path), NULL, EMFILE, false)
WRAP(sendfile, ssize_t, (int to, int from, off_t *at, size_t size), (to, from, at, size), -1, ENOSPC, is_study_file(to))
WRAP(linkat, int, (int a, const char *from, int b, const char *to, int how), (a, from, b, to, how), -1, EMLINK, false)
WRAP(fork, pid_t, (void), (), -1, EAGAIN, false)
WRAP(socketpair, int, (int domain, int type, int protocol, int *ends), (domain, type, protocol, ends), -1, EMFILE, false)
WRAP(send, ssize_t, (int fd, const void *from, size_t size, int how), (fd, from, size, how), -1, ENOBUFS, false)
WRAP(recv, ssize_t, (int fd, void *to, size_t size, int how), (fd, to, size, how), -1, ENOMEM, false)
WRAP(memfd_create, int, (const char *name, unsigned how), (name, how), -1, EMFILE, false)
WRAP(mmap, void *, (void *at, size_t size, int rights, int how, int fd, off_t from), (at, size, rights, how, fd, from), MAP_FAILED, ENOMEM, false)
WRAP(sched_setaffinity, int, (pid_t pid, size_t size, const cpu_set_t *set), (pid, size, set), -1, EINVAL, false)
DECLARE(open, int, (const char *path, int how, ...));
DECLARE(write, ssize_t, (int fd, const void *from, size_t size));
DECLARE(syscall, long, (long number, ...));
/* clang-format on */

int __wrap_open(const char *path, int how, ...)
{
    va_list args;
    va_start(args, how);
    mode_t mode = how & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return fails("open", EMFILE, (how & O_CREAT) && in_study(path)) ? -1
                                                                    : __real_open(path, how, mode);
}

/* A disk fills up in the middle of a write. */
ssize_t __wrap_write(int fd, const void *from, size_t size)
{
    if (!fails("write", ENOSPC, faults && is_study_file(fd)))
        return __real_write(fd, from, size);
    __real_write(fd, from, size / 2);
    errno = ENOSPC;
    return -1;
}

/* perf_event_open and pidfd_open, among others. None takes more than five arguments. */
long __wrap_syscall(long number, ...)
{
    va_list args;
    va_start(args, number);
    long words[5];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(args, long);
    va_end(args);
    return fails("syscall", EMFILE, false)
               ? -1
               : __real_syscall(number, words[0], words[1], words[2], words[3], words[4]);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
