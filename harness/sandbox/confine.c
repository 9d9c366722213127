#include "harness/sandbox/confine.h"

#include <linux/capability.h>
#include <linux/close_range.h>
#include <linux/keyctl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

bool confine_has_own_network(const struct view *view)
{
    return view->protects && !view->network && !view->has_joined;
}

bool confine_network(const struct view *view, struct error *err)
{
    if (!confine_has_own_network(view))
        return true;
    if (unshare(CLONE_NEWNET | CLONE_NEWIPC) != 0)
        return error_errno(
            err, "the sandbox cannot get a network of its own (see the sysctls "
                 "user.max_net_namespaces and user.max_ipc_namespaces, or add --network)");
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    return (control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0) ||
           error_errno(err, "cannot start a loopback interface");
}

/* Root keeps what it needs to read and write its files and to become another user. */
static bool drop_capabilities(void)
{
    static const uint64_t kept = 1ULL << CAP_CHOWN | 1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_FOWNER |
                                 1ULL << CAP_FSETID | 1ULL << CAP_KILL | 1ULL << CAP_SETGID |
                                 1ULL << CAP_SETUID | 1ULL << CAP_SETFCAP |
                                 1ULL << CAP_NET_BIND_SERVICE | 1ULL << CAP_IPC_LOCK |
                                 1ULL << CAP_SYS_CHROOT | 1ULL << CAP_AUDIT_WRITE;
    for (unsigned long number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(kept >> number & 1) && prctl(PR_CAPBSET_DROP, number) != 0)
            return false;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i].inheritable = 0;
    return syscall(SYS_capset, &header, sets) == 0;
}

/* An older kernel refuses the rule set. There the traced run is what stops a stray signal. */
static bool keep_signals_inside(void)
{
    const struct {
        uint64_t files, network, scopes;
    } rules = {.scopes = 2 /* LANDLOCK_SCOPE_SIGNAL */};
    AUTO_CLOSE int set = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);
    return set < 0 || syscall(SYS_landlock_restrict_self, set, 0) == 0;
}

bool confine_process(const struct view *view)
{
    if (!view->protects)
        return true;
    /* That fails where there are no keyrings to harm, as in most containers. */
    if (!view->network)
        syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    return syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
           (view->network || keep_signals_inside()) && drop_capabilities();
}
