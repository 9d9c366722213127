#include "harness/sandbox/emulated_network.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/process/listeners.h"
#include "harness/process/process.h"
#include "harness/sandbox/socket_address.h"

/* A datagram can name its address where no filter sees it, so there are only streams. */
void emulated_network_open(struct held_call *held)
{
    int family = (int)held->args[0], type = (int)held->args[1] & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
    bool is_guarded = family == AF_UNIX || family == AF_INET || family == AF_INET6;
    if (family == AF_NETLINK || family == AF_ALG ||
        (is_guarded && (type == SOCK_STREAM || (family == AF_UNIX && type == SOCK_SEQPACKET))))
        return;
    held_call_refuse(held, EACCES,
                     is_guarded && type == SOCK_DGRAM
                         ? NOTE(CODE_SANDBOX_DATAGRAM)
                         : NOTE(CODE_SANDBOX_NETWORK, "address", "a socket of another kind"));
}

/* Where nothing listens, the system would have refused the connection too. */
static void connect_if_own(struct held_call *held, const char *name, const char *listed)
{
    if (strlist_has(&held->refusals->own_addresses, name))
        return;
    AUTO(strlist) all = {0};
    listeners_in_network(&all, getpid());
    if (!strlist_has(&all, listed))
        held_call_answer(held, -ECONNREFUSED);
    else if (listeners_below(getsid(0), listed))
        strlist_add(&held->refusals->own_addresses, name);
    else
        held_call_refuse(held, ECONNREFUSED, NOTE(CODE_SANDBOX_NETWORK, "address", name));
}

/* Whether the socket that is being bound is on a loopback address, or could be tied to that
 * interface. Other machines then cannot reach it, whatever address it asks for. */
static bool keep_to_loopback(const struct held_call *held, const union socket_address *address)
{
    static const char interface[] = "lo";
    if (socket_address_is_loopback(address) && !socket_address_is_any(address))
        return true;
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, process_status(held->pid, "Tgid"), 0);
    AUTO_CLOSE int own = (int)syscall(SYS_pidfd_getfd, process, (int)held->args[0], 0);
    return setsockopt(own, SOL_SOCKET, SO_BINDTODEVICE, interface, sizeof(interface)) == 0;
}

static void guard_internet(struct held_call *held, const union socket_address *address,
                           unsigned own_port)
{
    unsigned port = socket_address_port(address);
    bool is_local = socket_address_is_loopback(address);
    AUTO_FREE char *name = socket_address_name(address);
    AUTO_FREE char *listed = xasprintf("port %u", port);
    if (held->known->action == ACT_BIND) {
        if (port && port != own_port)
            held_call_refuse(held, EACCES, NOTE(CODE_SANDBOX_LISTEN, "address", listed));
        else if (!keep_to_loopback(held, address))
            held_call_refuse(held, EACCES, NOTE(CODE_SANDBOX_LISTEN_OUTSIDE, "address", listed));
    } else if (!is_local) {
        held_call_refuse(held, ENETUNREACH, NOTE(CODE_SANDBOX_NETWORK, "address", name));
    } else if (!port || port != own_port) {
        connect_if_own(held, name, listed);
    }
}

static void guard_abstract(struct held_call *held, const union socket_address *address,
                           size_t length)
{
    if (length <= sizeof(sa_family_t))
        return;
    /* /proc shows each zero in the name as an at sign. */
    size_t size = length - sizeof(sa_family_t);
    AUTO_FREE char *name = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        name[i] = (char)(address->local.sun_path[i] ? address->local.sun_path[i] : '@');
    if (held->known->action == ACT_BIND)
        held_call_refuse(held, EACCES, NOTE(CODE_SANDBOX_LISTEN, "address", name));
    else
        connect_if_own(held, name, name);
}

static void replace_address(struct held_call *held, const char *real, const char *shown)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(real) >= sizeof(address.sun_path)) {
        held_call_refuse(held, ENAMETOOLONG, NOTE(CODE_SANDBOX_LISTEN, "address", shown));
        return;
    }
    memcpy(address.sun_path, real, strlen(real));
    held->args[held->known->path] = held_call_push(held, &address, sizeof(address));
    held->args[held->known->path + 1] = sizeof(address);
}

/* Landlock decides where a socket may be made, but not which may be reached. */
static void handle_path(struct held_call *held, const char *given, bool is_closed)
{
    bool binds = held->known->action == ACT_BIND;
    AUTO_FREE char *path = tracee_absolute_path(held->pid, AT_FDCWD, given);
    AUTO_FREE char *real =
        path ? held_call_resolve(held, path, !binds, binds ? SHADOW_CREATE : SHADOW_LOOK) : NULL;
    AUTO_FREE char *file = path ? tracee_real_path(held->pid, real ? real : path, true) : NULL;
    const char *shown = path ? shadow_shown_path(held->shadow, path) : given;
    if (binds || !is_closed || (file && shadow_allows_change(held->shadow, file))) {
        if (real)
            replace_address(held, real, shown);
    } else if (!file || !path_is_channel(file) || text_fits(OPTIONAL_SOCKETS, shown)) {
        held_call_answer(held, file ? -ECONNREFUSED : -ENOENT);
    } else {
        held_call_refuse(held, ECONNREFUSED, NOTE(CODE_SANDBOX_NETWORK, "address", shown));
    }
}

void emulated_network_address(struct held_call *held, unsigned port)
{
    const struct view *view = held->shadow->view;
    bool is_closed = view->protects && !view->network;
    const uint64_t *args = held->args + held->known->path;
    union socket_address address;
    if (!args[0])
        return;
    size_t length = socket_address_read(&address, held->pid, args[0], args[1]);
    sa_family_t family = address.any.sa_family;
    if (!length)
        held_call_answer(held, -EFAULT);
    else if (family == AF_UNIX && address.local.sun_path[0])
        handle_path(held, address.local.sun_path, is_closed);
    else if (is_closed && family == AF_UNIX)
        guard_abstract(held, &address, length);
    else if (is_closed && (family == AF_INET || family == AF_INET6))
        guard_internet(held, &address, port);
}
