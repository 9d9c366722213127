#include "harness/exec/sharing.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ipc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/process/env.h"
#include "harness/process/listeners.h"
#include "harness/process/process.h"
#include "harness/sandbox/socket_address.h"

enum { NAME_SERVER_PORT = 53 };

/* Takes @note over. The first finding is enough. */
static void note_shared(const struct watched_task *task, struct note *note)
{
    struct sharing *sharing = &task->child->outcome->sharing;
    if (sharing->other)
        note_free_at(&note);
    else
        sharing->other = note;
}

static bool is_in_closed_sandbox(const struct launch *launch)
{
    return launch->view.protects && !launch->view.network;
}

/* The value of $SOCKET or $PORT if fpab has chosen it for this lane, and otherwise NULL. */
static const char *endpoint_part(const struct child *child, const char *variable)
{
    bool is_given = child->job->client_count || child->launch->view.has_joined;
    return is_given ? env_get(&child->launch->env, variable) : NULL;
}

/* Whether @name holds the number of the process, of its parent or of the run's first one. */
static bool is_named_by_process(const struct watched_task *task, const char *name)
{
    for (char *end; *name; name = end) {
        long number = isdigit((unsigned char)*name) ? strtol(name, &end, 10) : 0;
        if (!number)
            end = (char *)name + 1;
        else if (number == task->child->pid || number == process_status(task->pid, "Tgid") ||
                 number == process_status(task->pid, "PPid"))
            return true;
    }
    return false;
}

static bool is_in_command(const struct launch *launch, const char *name)
{
    for (size_t i = 0; i < launch->argv.count; i++)
        if (strstr(launch->argv.items[i], name))
            return true;
    return false;
}

/* Whether @path looks like the work of mkstemp() or mkdtemp(), or like "/tmp/name.$$". */
static bool looks_unique(const struct watched_task *task, const char *path, bool may_be_new)
{
    const struct launch *launch = task->child->launch;
    const char *named = env_get(&launch->env, "TMPDIR");
    AUTO_FREE char *temporary = named ? realpath(named, NULL) : NULL;
    AUTO_FREE char *folder = path_dir(path);
    struct stat info;
    if (!text_equal(folder, temporary) && !text_fits("/@(tmp|var/tmp|dev/shm)", folder))
        return false;
    return is_named_by_process(task, path_base(path)) ||
           (may_be_new && lstat(path, &info) == 0 && !(info.st_mode & (S_IRWXG | S_IRWXO)) &&
            !is_in_command(launch, path_base(path)));
}

static void add_unique(const struct watched_task *task, const char *name)
{
    if (index_set(&task->child->trace.unique_names, name, 0) == NOT_INDEXED)
        strlist_add(&task->child->outcome->sharing.unique, name);
}

/* Whether only this run has a file at the real @path. */
static bool is_private(const struct child *child, const char *path)
{
    const char *socket = endpoint_part(child, "SOCKET");
    AUTO_FREE char *endpoint = socket ? path_dir(socket) : NULL;
    AUTO_FREE char *own = child->launch->mask ? xasprintf("/%s/", child->launch->mask) : NULL;
    if ((own && strstr(path, own)) || (endpoint && path_within(path, endpoint)))
        return true;
    AUTO_FREE char *above = xstrdup(path);
    while (strlen(above) > 1 && index_get(&child->trace.unique_names, above) == NOT_INDEXED)
        string_replace(&above, path_dir(above));
    return strlen(above) > 1;
}

static void add_file(const struct watched_task *task, const char *path)
{
    struct strlist *files = &task->child->outcome->sharing.files;
    if (files->count < MANY_READ_FILES)
        strlist_add_unique(files, path);
    else
        note_shared(task, NOTE(CODE_LANES_SHARE_PATH, "path", path));
}

/* What a sandbox lets a run change, only that run sees. */
static void note_change(const struct watched_task *task, const char *path, bool may_be_new)
{
    if (task->child->launch->view.protects)
        return;
    task->child->outcome->sharing.changes_files = true;
    if (is_private(task->child, path))
        return;
    if (looks_unique(task, path, may_be_new))
        add_unique(task, path);
    else
        add_file(task, path);
}

/* Returns a new path, or NULL if the descriptor has no file that another run could open too. */
static char *file_of_descriptor(pid_t pid, int descriptor)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%d", pid, descriptor);
    AUTO_FREE char *path = path_link_target(link);
    struct stat info;
    bool is_named = path && *path == '/' && stat(link, &info) == 0 && info.st_nlink;
    return is_named && text_index(path, view_devices) < 0 &&
                   !text_fits("/@(proc/+([0-9])/*|dev/ptmx|dev/pts/*)", path)
               ? xstrdup(path)
               : NULL;
}

/* The flags of openat2() are not among its arguments. */
static uint64_t flags_of_open(const struct call *call)
{
    return call->kind == CALL_OPEN ? call->args[call->has_folder ? 2 : 1] : 0;
}

static void note_open(const struct watched_task *task, int descriptor)
{
    uint64_t flags = flags_of_open(&task->call);
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%d", task->pid, descriptor);
    struct stat opened;
    /* The link's own mode tells how the file was opened. */
    bool changes = (flags & O_CREAT) || (lstat(link, &opened) == 0 && (opened.st_mode & S_IWUSR));
    AUTO_FREE char *path = changes ? file_of_descriptor(task->pid, descriptor) : NULL;
    if (path)
        note_change(task, path, flags & O_EXCL);
}

/* Returns a new path: @path without links in its folder's part. NULL for the kernel's files. */
static char *place_of_name(const char *path)
{
    AUTO_FREE char *name = xstrdup(path);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = 0;
    AUTO_FREE char *folder = path_dir(name);
    AUTO_FREE char *real =
        text_equal(folder, "/dev/shm") ? xstrdup(folder) : path_real_place(folder);
    return real ? path_join(real, path_base(name)) : NULL;
}

static void note_names(const struct watched_task *task)
{
    for (size_t i = 0; i < MAX_CALL_PATHS; i++) {
        AUTO_FREE char *path = tracee_path(task->pid, &task->call, i);
        AUTO_FREE char *place = path ? place_of_name(path) : NULL;
        if (place)
            note_change(task, place, task->call.kind == CALL_CHANGE && path_is_dir(place));
    }
}

/* A lock needs no right to write, so even a sandbox may take one on a real file. Other kinds of
 * exclusive lock need a file that is open for writing. */
static void note_lock(const struct watched_task *task)
{
    const struct child *child = task->child;
    const struct view *view = &child->launch->view;
    AUTO_FREE char *path = file_of_descriptor(task->pid, (int)task->call.args[0]);
    if (!path || is_private(child, path))
        return;
    bool is_copy = view->is_emulated ? task->call.mirror && path_below(path, task->call.mirror)
                                     : path_within_any(path, &view->scratch);
    if (!is_copy)
        add_file(task, path);
}

/* @listed is the address as listeners.h writes it. */
static void note_address(const struct watched_task *task, const char *name, const char *listed)
{
    struct strlist *own = &task->child->trace.own_servers;
    if (task->call.kind == CALL_CONNECT && listed &&
        (strlist_has(own, listed) || listeners_below(getsid(0), listed)))
        strlist_add_unique(own, listed);
    else
        note_shared(task, NOTE(CODE_LANES_SHARE_ADDRESS, "address", name));
}

static void note_internet(const struct watched_task *task, const union socket_address *address)
{
    unsigned port = socket_address_port(address);
    const char *given = endpoint_part(task->child, "PORT");
    bool binds = task->call.kind == CALL_BIND, is_local = socket_address_is_loopback(address);
    if (!port || (!binds && port == NAME_SERVER_PORT) ||
        (given && port == strtoul(given, NULL, 10) && (binds || is_local)))
        return;
    AUTO_FREE char *name = socket_address_name(address);
    AUTO_FREE char *listed = is_local ? xasprintf("port %u", port) : NULL;
    note_address(task, name, listed);
}

static void note_unix(const struct watched_task *task, const char *given)
{
    if (!*given) {
        AUTO_FREE char *name = xasprintf("@%s", given + 1);
        /* The kernel chooses a name for a socket that is bound to none. */
        if (given[1] && !is_named_by_process(task, name))
            note_address(task, name, name);
        return;
    }
    AUTO_FREE char *path = tracee_absolute_path(task->pid, AT_FDCWD, given);
    AUTO_FREE char *real = path ? path_real_place(path) : NULL;
    if (!path || text_fits(OPTIONAL_SOCKETS, path) || text_fits("*/run/systemd/resolve/*", path))
        return;
    if (task->call.kind == CALL_BIND)
        note_change(task, real ? real : path, false);
    else if (!is_private(task->child, real ? real : path))
        note_address(task, path, given);
}

static void note_socket(const struct watched_task *task)
{
    union socket_address address;
    if (!socket_address_read(&address, task->pid, task->call.args[1], task->call.args[2]))
        return;
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6)
        note_internet(task, &address);
    else if (address.any.sa_family == AF_UNIX)
        note_unix(task, address.local.sun_path);
}

/* PostgreSQL, for one, tries keys until it has one to itself. */
static void note_key(const struct watched_task *task)
{
    const struct call *call = &task->call;
    AUTO_FREE char *name = xasprintf("the System V key %#x", (unsigned)call->args[0]);
    if ((key_t)call->args[0] == IPC_PRIVATE ||
        index_get(&task->child->trace.unique_names, name) != NOT_INDEXED)
        return;
    if (call->kind == CALL_GET_BY_KEY && (call->args[2] & IPC_EXCL))
        add_unique(task, name);
    else
        note_shared(task, NOTE(CODE_LANES_SHARE_OBJECT, "name", name));
}

static void note_queue(const struct watched_task *task)
{
    AUTO_FREE char *given = tracee_text(task->pid, task->call.args[0]);
    AUTO_FREE char *name = xasprintf("the message queue /%s", given ? given : "");
    if (!is_named_by_process(task, name))
        note_shared(task, NOTE(CODE_LANES_SHARE_OBJECT, "name", name));
}

/* A command such as pkill would find the processes of other lanes too. */
static void note_search(const struct watched_task *task)
{
    const struct call *call = &task->call;
    bool *has_searched = &task->child->trace.has_listed_processes;
    AUTO_FREE char *folder = call->kind == CALL_LIST ? tracee_path(task->pid, call, 0) : NULL;
    if (text_equal(folder, "/proc"))
        *has_searched = true;
    else if (call->kind != CALL_LIST && *has_searched && (int)call->args[1])
        note_shared(task, NOTE(CODE_LANES_SHARE_PROCESSES));
}

bool sharing_before_call(const struct watched_task *task)
{
    const struct launch *launch = task->child->launch;
    const struct call *call = &task->call;
    switch (call->kind) {
    case CALL_OPEN:
        return !launch->view.protects && (flags_of_open(call) & (O_ACCMODE | O_CREAT));
    case CALL_READ:
    case CALL_CHANGE:
    case CALL_MOVE:
        return !launch->view.protects;
    case CALL_LOCK:
        return true;
    case CALL_BIND:
    case CALL_CONNECT:
        return !is_in_closed_sandbox(launch) && !task->child->outcome->sharing.other;
    case CALL_GET_BY_KEY:
    case CALL_GET_QUEUE_BY_KEY:
    case CALL_OPEN_QUEUE:
        return !is_in_closed_sandbox(launch) || launch->view.is_emulated;
    case CALL_LIST:
    case CALL_SIGNAL:
    case CALL_SIGNAL_BY_DESCRIPTOR:
        note_search(task);
        return false;
    default:
        return false;
    }
}

void sharing_after_call(const struct watched_task *task)
{
    const struct call *call = &task->call;
    int64_t result = sharing_before_call(task) ? tracee_result(task->pid) : -EPERM;
    if (result < 0 && result != -EINPROGRESS)
        return;
    if (call_opens(call))
        note_open(task, (int)result);
    else if (call_changes(call))
        note_names(task);
    else if (call->kind == CALL_LOCK)
        note_lock(task);
    else if (call->kind == CALL_BIND || call->kind == CALL_CONNECT)
        note_socket(task);
    else if (call->kind == CALL_OPEN_QUEUE)
        note_queue(task);
    else
        note_key(task);
}

void sharing_add_client(struct sharing *server, const struct sharing *client)
{
    strlist_extend(&server->files, &client->files);
    strlist_extend(&server->unique, &client->unique);
    server->changes_files |= client->changes_files;
    if (!server->other)
        server->other = note_copy(client->other);
}
