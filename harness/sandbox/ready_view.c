#include "harness/sandbox/ready_view.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/sandbox/confine.h"
#include "harness/sandbox/view_entry.h"
#include "harness/sandbox/view_mounts.h"

/* A smaller file is copied within one turn. */
enum { LARGE_BYTES = 64 << 10 };

static int open_part(pid_t pid, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The maker sends its error, or an empty one, and stays until the other end closes. */
static _Noreturn void make_and_wait(const struct view *view, int socket)
{
    struct error err = {.text = ""};
    if (view_enter(view, &err))
        err.text[0] = '\0';
    send(socket, err.text, strlen(err.text) + 1, MSG_NOSIGNAL);
    _exit(recv(socket, err.text, 1, 0) != 0);
}

bool ready_view_open(struct ready_view *ready, const struct view *view, struct error *err)
{
    int ends[2];
    if (view_is_plain(view))
        return true;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot prepare a namespace");
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        make_and_wait(view, ends[1]);
    }
    close(ends[1]);
    bool ok = recv(ends[0], err->text, sizeof(err->text), 0) > 0
                  ? !err->text[0]
                  : error_set(err, "the process that makes a namespace has died");
    if (ok && ((ready->users = open_part(pid, "ns/user")) < 0 ||
               (ready->mounts = open_part(pid, "ns/mnt")) < 0 ||
               (ready->changes = open_part(pid, "root" VIEW_CHANGES)) < 0 ||
               (confine_has_own_network(view) && ((ready->network = open_part(pid, "ns/net")) < 0 ||
                                                  (ready->queues = open_part(pid, "ns/ipc")) < 0))))
        ok = error_errno(err, "cannot hold a namespace");
    close(ends[0]);
    while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return ok;
}

/* Whoever could make it without a user namespace of its own can join it so. */
static bool join(const struct ready_view *ready, int part)
{
    return part < 0 || setns(part, 0) == 0 ||
           (setns(ready->users, CLONE_NEWUSER) == 0 && setns(part, 0) == 0);
}

bool ready_view_join_network(const struct ready_view *ready)
{
    return join(ready, ready->network) && join(ready, ready->queues);
}

bool ready_view_join(const struct ready_view *ready)
{
    return join(ready, ready->mounts) && ready_view_join_network(ready);
}

struct search {
    const char *place;
    change_visitor *visit;
    void *context;
};

static bool visit_change(void *context, const struct tree_entry *entry, struct error *err)
{
    (void)err;
    const struct search *search = context;
    AUTO_FREE char *path = path_join(search->place, entry->relative);
    search->visit(search->context, path, entry->path);
    return true;
}

void ready_view_each_change(const struct ready_view *ready, change_visitor *visit, void *context)
{
    AUTO_FREE char *changes = xasprintf("/proc/self/fd/%d", ready->changes);
    AUTO(strlist) overlays = {0};
    dir_find(&overlays, changes, "*");
    for (size_t i = 0; i < overlays.count; i++) {
        AUTO_FREE char *link = path_join(overlays.items[i], "place");
        AUTO_FREE char *upper = path_join(overlays.items[i], "upper");
        AUTO_FREE char *place = path_link_target(link);
        struct error unreadable;
        tree_walk(upper, visit_change, &(struct search){place, visit, context}, &unreadable);
    }
}

static void note_if_large(void *paths, const char *path, const char *content_path)
{
    (void)content_path;
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size >= LARGE_BYTES)
        strlist_add(paths, path);
}

void ready_view_find_changed(const struct ready_view *ready, struct strlist *paths)
{
    ready_view_each_change(ready, note_if_large, paths);
}

void ready_view_release(struct ready_view *ready)
{
    fd_close_at(&ready->changes);
    fd_close_at(&ready->users);
    fd_close_at(&ready->network);
    fd_close_at(&ready->queues);
    fd_close_at(&ready->mounts);
}

bool view_check(struct error *err)
{
    AUTO(ready_view) ready = READY_VIEW_INIT;
    return ready_view_open(&ready, &(struct view){.protects = true, .network = true}, err) ||
           error_set(err,
                     "this system forbids user namespaces (%s): see the sysctls "
                     "user.max_user_namespaces and, on Ubuntu, "
                     "kernel.apparmor_restrict_unprivileged_userns, or the container's seccomp "
                     "profile; fpab also needs Linux 5.12 for them",
                     err->text);
}
