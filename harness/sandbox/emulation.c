#include "harness/sandbox/emulation.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/process/process.h"
#include "harness/ptrace/call_edit.h"
#include "harness/sandbox/emulated_exec.h"
#include "harness/sandbox/emulated_network.h"
#include "harness/sandbox/landlock.h"

static bool can_trace(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
        _exit(0);
    }
    bool ok = pid > 0 && tracee_seize(pid) && tracee_read(pid, (uintptr_t)&pid, &(char){0}, 1);
    if (pid > 0)
        kill(pid, SIGKILL);
    while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return ok;
}

bool emulation_check(bool protects, struct error *err)
{
    if (!call_edit_is_supported())
        return error_set(err, "fpab can do without them only on x86-64 and aarch64");
    if (!can_trace())
        return error_set(err, "ptrace is refused: see the sysctl kernel.yama.ptrace_scope, or the "
                              "container's seccomp profile");
    return !protects || landlock_check(err);
}

bool emulation_open(struct emulation *emulation, const struct view *view, struct error *err)
{
    *emulation = (struct emulation){.rules = -1, .filter = emulated_filter(view)};
    return shadow_open(&emulation->shadow, view, err) &&
           (!view->protects ||
            landlock_open(&emulation->rules, view, emulation->shadow.files, err));
}

bool emulation_join(const struct emulation *emulation)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           (!emulation->shadow.view->protects || landlock_enforce(emulation->rules)) &&
           emulated_filter_install(&emulation->filter);
}

void emulation_release(struct emulation *emulation)
{
    shadow_release(&emulation->shadow);
    fd_close_at(&emulation->rules);
    free(emulation->filter.filter);
}

/* One path of a held call. */
struct named_file {
    char *path; /* absolute, as the kernel would take it; NULL if the call names none */
    char *real; /* what has taken its place, or NULL */
};

static void named_file_release(struct named_file *file)
{
    free(file->path);
    free(file->real);
}

static const char *named_file_now(const struct named_file *file)
{
    return file->real ? file->real : file->path;
}

/* Makes the path in the argument @place lead to the file that the view shows there. */
static struct named_file redirect(struct held_call *held, unsigned place, bool follows,
                                  enum shadow_use use)
{
    AUTO_FREE char *name = tracee_text(held->pid, held->args[place]);
    int folder = held->known->has_folder ? (int)held->args[place - 1] : AT_FDCWD;
    struct named_file file = {name && *name ? tracee_absolute_path(held->pid, folder, name) : NULL,
                              NULL};
    if (file.path && (file.real = held_call_resolve(held, file.path, follows, use)))
        held->args[place] = held_call_push_text(held, file.real);
    return file;
}

static uint64_t flags_of(const struct held_call *held)
{
    return held->known->flags ? held->args[held->known->flags] : 0;
}

static bool follows_link(const struct held_call *held)
{
    uint64_t flags = flags_of(held);
    switch (held->known->action) {
    case ACT_OPEN:
        return !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    case ACT_LINK:
        return flags & AT_SYMLINK_FOLLOW;
    default:
        return held->known->follows && !(flags & AT_SYMLINK_NOFOLLOW);
    }
}

static enum shadow_use use_of(const struct held_call *held)
{
    uint64_t flags = flags_of(held);
    if (held->known->action != ACT_OPEN || flags & O_PATH)
        return held->known->use;
    if (flags & O_CREAT && flags & O_EXCL)
        return SHADOW_CREATE;
    if (flags & O_TRUNC)
        return SHADOW_REPLACE;
    return flags & (O_ACCMODE | O_CREAT) ? SHADOW_WRITE : SHADOW_READ;
}

/* Lets the call change the file that is really at @path only if that is the run's own. A name that
 * is no path is a pipe's or a socket's. */
static void guard_file(struct held_call *held, const char *path, const char *code)
{
    if (!held->shadow->view->protects || held->is_answered)
        return;
    if (!path) {
        held_call_answer(held, -(errno ? errno : EFAULT));
    } else if (*path == '/' && !text_fits("/memfd:* (deleted)", path) &&
               !shadow_allows_change(held->shadow, path)) {
        if (access(path, W_OK) == 0)
            refusals_add(held->refusals, held->pid, NOTE(code, "path", path));
        held_call_answer(held, -EROFS);
    }
}

static void guard_descriptor(struct held_call *held)
{
    AUTO_FREE char *path = tracee_descriptor_path(held->pid, (int)held->args[0]);
    errno = EBADF;
    guard_file(held, path, CODE_SANDBOX_OPEN_FILE);
}

static void guard_path(struct held_call *held, const struct named_file *file)
{
    if (!file->path && held->known->has_folder) {
        AUTO_FREE char *name = tracee_text(held->pid, held->args[held->known->path]);
        if (!held->args[held->known->path] || (name && !*name)) {
            guard_descriptor(held);
            return;
        }
    }
    errno = ENOENT;
    AUTO_FREE char *real =
        file->path ? tracee_real_path(held->pid, named_file_now(file), follows_link(held)) : NULL;
    guard_file(held, real, CODE_SANDBOX_READ_ONLY);
}

/* Landlock would let a process take from a named pipe what is meant for another. */
static void guard_open(struct held_call *held, const struct named_file *file)
{
    const struct view *view = held->shadow->view;
    uint64_t flags = flags_of(held);
    bool truncates = flags & O_TRUNC && (flags & O_ACCMODE) == O_RDONLY;
    if (!view->protects || flags & O_PATH || (view->network && !truncates))
        return;
    errno = EFAULT;
    AUTO_FREE char *real =
        file->path ? tracee_real_path(held->pid, named_file_now(file), true) : NULL;
    struct stat info;
    if (truncates && (real || errno != ENOENT))
        guard_file(held, real, CODE_SANDBOX_READ_ONLY);
    else if (real && stat(real, &info) == 0 && S_ISFIFO(info.st_mode) &&
             !shadow_allows_change(held->shadow, real))
        held_call_refuse(held, EACCES, NOTE(CODE_SANDBOX_NETWORK, "address", real));
}

static void guard_control(struct held_call *held)
{
    enum { FIEMAP = 0xc020660b };
    uint32_t request = (uint32_t)held->args[1];
    AUTO_FREE char *path = tracee_descriptor_path(held->pid, (int)held->args[0]);
    if (_IOC_DIR(request) != _IOC_READ && request != FIEMAP && request != FIGETBSZ &&
        !(path && text_index(path, view_devices) >= 0))
        guard_descriptor(held);
}

/* In a direct view this call would have met the system's file. That will do for one that is the
 * same, and for a mere look at one that is there. */
static void compare_with_system(const struct held_call *held, const struct named_file *file)
{
    struct shadow *shadow = held->shadow;
    if (!file->real || shadow->is_needed || !path_within_any(file->real, &shadow->view->layers) ||
        emulated_call_loads_code(held->known, held->call))
        return;
    if (access(file->path, F_OK) != 0 || path_is_dir(file->real) ||
        (held->known->action == ACT_OPEN && !files_are_equal(file->real, file->path)))
        shadow_note_need(shadow);
}

/* Answers with @text in the buffer that the argument @place names, and the next one measures. */
static void answer_with_text(struct held_call *held, unsigned place, const char *text,
                             size_t length)
{
    held_call_answer(
        held, tracee_write(held->pid, held->args[place], text, length) ? (int64_t)length : -EFAULT);
}

/* A program finds its own files by these, so they must name what the view shows. */
static void read_link(struct held_call *held, const struct named_file *file)
{
    unsigned place = held->known->path + 1;
    AUTO_FREE char *real =
        file->path && text_fits("/@(proc/*/@(exe|cwd|fd/+([0-9]))|dev/fd/+([0-9]))", file->path)
            ? tracee_real_path(held->pid, file->path, true)
            : NULL;
    AUTO_FREE char *loaded = real ? emulated_exec_program(held->pid, file->path) : NULL;
    const char *shown = loaded ? loaded : real ? shadow_shown_path(held->shadow, real) : NULL;
    if (shown != real && (int)held->args[place + 1] > 0)
        answer_with_text(held, place, shown, MIN(strlen(shown), (uint32_t)held->args[place + 1]));
}

static void get_folder(struct held_call *held)
{
    AUTO_FREE char *real = tracee_descriptor_path(held->pid, AT_FDCWD);
    const char *shown = real && path_is_dir(real) ? shadow_shown_path(held->shadow, real) : real;
    if (shown == real)
        return;
    if (strlen(shown) < held->args[1])
        answer_with_text(held, 0, shown, strlen(shown) + 1);
    else
        held_call_answer(held, -ERANGE);
}

static void handle_path(struct held_call *held, bool is_traced)
{
    const struct emulated_call *known = held->known;
    AUTO(named_file) file = redirect(held, known->path, follows_link(held), use_of(held));
    if (is_traced)
        compare_with_system(held, &file);
    if (known->action == ACT_LINK || known->action == ACT_RENAME) {
        enum shadow_use use = known->action == ACT_LINK          ? SHADOW_CREATE
                              : flags_of(held) & RENAME_EXCHANGE ? SHADOW_MOVE
                                                                 : SHADOW_REMOVE;
        struct named_file other = redirect(held, known->path + 1 + known->has_folder, false, use);
        named_file_release(&other);
    } else if (known->action == ACT_SET_ATTRIBUTE) {
        guard_path(held, &file);
    } else if (known->action == ACT_OPEN) {
        guard_open(held, &file);
    } else if (known->action == ACT_READ_LINK) {
        read_link(held, &file);
    } else if (known->action == ACT_EXECUTE && file.path) {
        emulated_exec(held, file.path, file.real);
    }
    if (held->shadow->view->is_direct && held->shadow->is_needed) {
        refusals_add(held->refusals, held->pid, NOTE(CODE_SANDBOX_LATE_CHANGE, "path", file.path));
        refusals_note_failure(held->refusals, process_status(held->pid, "Tgid"));
        held->shadow->is_needed = false;
    }
}

static void handle(struct held_call *held, const struct emulation *emulation)
{
    switch (held->known->action) {
    case ACT_GET_FOLDER:
        get_folder(held);
        break;
    case ACT_SET_OPEN_ATTRIBUTE:
        guard_descriptor(held);
        break;
    case ACT_CONTROL:
        guard_control(held);
        break;
    case ACT_SOCKET:
        emulated_network_open(held);
        break;
    case ACT_BIND:
    case ACT_CONNECT:
        emulated_network_address(held, emulation->port);
        break;
    case ACT_ON_PROCESS:
        refusals_guard_processes(held->refusals, held->pid, held->call);
        break;
    case ACT_FORBID:
    case ACT_PRETEND:
    case ACT_LACK:
        held_call_refuse(held, ENOSYS, NOTE(CODE_SANDBOX_CALL, "call", held->known->name));
        break;
    default:
        handle_path(held, emulation->is_traced);
    }
}

bool emulation_handle_call(struct emulation *emulation, struct refusals *refusals, pid_t pid,
                           const struct call *call)
{
    struct held_call held = {
        &emulation->shadow,  refusals, pid, call, emulated_call_find(emulation->shadow.view, call),
        .stack = call->stack};
    memcpy(held.args, call->all_args, sizeof(held.args));
    emulation->stops++;
    if (call->is_32_bit)
        held_call_abort(&held, NOTE(CODE_SANDBOX_CALL, "call", "the calls of a 32-bit program"));
    else if (held.known)
        handle(&held, emulation);
    bool is_edited = !held.is_answered && memcmp(held.args, call->all_args, sizeof(held.args)) != 0;
    emulation->stops += is_edited;
    if (held.is_answered ? !call_edit_answer(pid, held.result)
                         : is_edited && !call_edit_arguments(pid, held.args))
        kill(pid, SIGKILL);
    return is_edited;
}
