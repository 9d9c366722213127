#include "harness/exec/refused_servers.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/process/process.h"
#include "harness/process/sockets.h"

/* The C library tries these on every system, and does the same work without them. */
#define OPTIONAL_SOCKETS "@(*/run/nscd/*|*/run/systemd/@(userdb|journal)/*|/dev/log)"

/* The runner leads the session of all that it starts, and stays outside the sandbox. */
static pid_t runner_pid(void)
{
    return getsid(0);
}

static bool is_inside(pid_t pid)
{
    while (pid > 1 && (pid = process_status(pid, "PPid")) != runner_pid())
        continue;
    return pid == runner_pid();
}

/* The process that @call signals or changes, with a minus for its group and -1 for all. Otherwise
 * 0, which also stands for the caller itself. */
static pid_t target_of(pid_t pid, const struct call *call)
{
    if (call->kind == CALL_ADJUST || (call->kind == CALL_SIGNAL && (int)call->args[1]))
        return (pid_t)call->args[0];
    if (call->kind == CALL_SIGNAL_BY_DESCRIPTOR && (int)call->args[1])
        return process_of_descriptor(pid, (int)call->args[0]);
    AUTO_FREE char *path = NULL;
    return call->kind <= CALL_OPEN_AT && tracee_file_use(pid, call, &path) >= USE_WRITE &&
                   text_fits("/proc/+([0-9])?(/task/+([0-9]))/+([a-z_])", path) &&
                   access(path, W_OK) == 0
               ? (pid_t)strtol(path + strlen("/proc/"), NULL, 10)
               : 0;
}

/* For what the kernel would allow: a call that its process does not live to make. */
static void stop(struct refusals *refusals, pid_t pid, struct note *refusal)
{
    refusals_add(refusals, pid, refusal);
    refusals_note_failure(refusals, process_status(pid, "Tgid"));
    kill(pid, SIGKILL);
}

/* A group goes by its leader. The runner's own try tells whether there is a process to harm. */
static void guard_processes(struct refusals *refusals, pid_t pid, const struct call *call)
{
    pid_t target = target_of(pid, call);
    bool everyone = call->kind == CALL_SIGNAL && target == -1;
    if (!everyone &&
        (!target || target == INT32_MIN || kill(abs(target), 0) != 0 || is_inside(abs(target))))
        return;
    AUTO_FREE char *program = everyone ? NULL : process_program(abs(target));
    stop(refusals, pid, NOTE(CODE_SANDBOX_PROCESS, "program", program ? path_base(program) : NULL));
}

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    char room[sizeof(struct sockaddr_un) + 1];
};

static bool read_address(union address *address, pid_t pid, const struct call *call)
{
    *address = (union address){.room = {0}};
    return tracee_read(pid, call->args[1], address,
                       MIN((uint32_t)call->args[2], sizeof(address->local)));
}

static bool is_loopback(const union address *address)
{
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    if (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(v6))
        return IN6_IS_ADDR_LOOPBACK(v6) || IN6_IS_ADDR_UNSPECIFIED(v6);
    uint32_t v4 =
        ntohl(address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr : v6->s6_addr32[3]);
    return v4 >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || v4 == INADDR_ANY;
}

/* A connection that does not block tells its failure only later, so this looks for the server. */
static void check_internet(struct refusals *refusals, pid_t pid, const union address *address)
{
    char host[INET6_ADDRSTRLEN] = "localhost";
    unsigned port = ntohs(address->v4.sin_port);
    bool local = is_loopback(address);
    if (!local)
        inet_ntop(address->any.sa_family,
                  address->any.sa_family == AF_INET ? (const void *)&address->v4.sin_addr
                                                    : &address->v6.sin6_addr,
                  host, sizeof(host));
    AUTO_FREE char *name = port == 53 ? xstrdup("a name server") : xasprintf("%s:%u", host, port);
    if (!port || strlist_has(&refusals->own_addresses, name))
        return;
    if (local && sockets_port_is_served(pid, port))
        refusals_withdraw(refusals, name);
    else if (!local || sockets_port_is_served(runner_pid(), port))
        refusals_add(refusals, pid, NOTE(CODE_SANDBOX_NETWORK, "address", name));
}

/* The command's own server may have begun to listen while the call was held. */
static void recheck_loopback(struct refusals *refusals, pid_t pid, const union address *address)
{
    unsigned port = ntohs(address->v4.sin_port);
    AUTO_FREE char *name = xasprintf("localhost:%u", port);
    if (!strlist_has(&refusals->own_addresses, name) && sockets_port_is_taken(pid, port))
        refusals_withdraw(refusals, name);
}

static void check_unix(struct refusals *refusals, pid_t pid, const union address *address)
{
    const char *given = address->local.sun_path;
    AUTO_FREE char *cwd = xasprintf("/proc/%d/cwd", pid);
    AUTO_FREE char *folder = path_link_target(cwd);
    AUTO_FREE char *name =
        *given ? path_join(folder ? folder : "/", given) : xasprintf("@%s", given + 1);
    if (text_fits(OPTIONAL_SOCKETS, name) || strlist_has(&refusals->own_addresses, name))
        return;
    if (tracee_result(pid) >= 0) {
        refusals_withdraw(refusals, name);
        return;
    }
    AUTO(strlist) bound = {0};
    if (!*given)
        sockets_list_unix(&bound, runner_pid());
    bool is_served = *given && path_is_channel(name);
    /* /proc shows the zeros that pad an abstract name as further at signs. */
    for (size_t i = 0; i < bound.count; i++)
        is_served |= text_starts_with(bound.items[i], name);
    if (is_served)
        refusals_add(refusals, pid, NOTE(CODE_SANDBOX_NETWORK, "address", name));
}

bool refused_servers_before_call(struct refusals *refusals, pid_t pid, const struct call *call)
{
    union address address;
    guard_processes(refusals, pid, call);
    if (call->kind != CALL_CONNECT || !read_address(&address, pid, call))
        return false;
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6) {
        check_internet(refusals, pid, &address);
        return is_loopback(&address);
    }
    /* A network namespace does not hold these. */
    if (address.any.sa_family == AF_VSOCK)
        stop(refusals, pid, NOTE(CODE_SANDBOX_NETWORK, "address", "a virtual machine's socket"));
    return address.any.sa_family == AF_UNIX;
}

void refused_servers_after_call(struct refusals *refusals, pid_t pid, const struct call *call)
{
    union address address;
    if (call->kind != CALL_CONNECT || !read_address(&address, pid, call))
        return;
    if (address.any.sa_family == AF_UNIX)
        check_unix(refusals, pid, &address);
    else
        recheck_loopback(refusals, pid, &address);
}
