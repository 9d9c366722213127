#include "harness/exec/trace_filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>

#include "analysis/base/mem.h"

/* A 64-bit kernel runs 32-bit programs too, whose calls have other numbers. */
static int add_smaller_architecture(scmp_filter_ctx filter)
{
    uint32_t native = seccomp_arch_native();
    if (native != SCMP_ARCH_X86_64 && native != SCMP_ARCH_AARCH64)
        return 0;
    return seccomp_arch_add(filter, native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
}

/* Returns 0 or a negative errno, as libseccomp does. */
static int load(scmp_filter_ctx filter)
{
    const int always[] = {SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(setsid), SCMP_SYS(setpgid)};
    const int with_code[] = {SCMP_SYS(mmap), SCMP_SYS(mmap2)};
    int status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    if (!status)
        status = add_smaller_architecture(filter);
    for (size_t i = 0; !status && i < COUNT_OF(always); i++)
        status = seccomp_rule_add(filter, SCMP_ACT_TRACE(0), always[i], 0);
    for (size_t i = 0; !status && i < COUNT_OF(with_code); i++)
        status = seccomp_rule_add(filter, SCMP_ACT_TRACE(0), with_code[i], 1,
                                  SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC));
    return status ? status : seccomp_load(filter);
}

bool trace_filter_install(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int status = filter ? load(filter) : -ENOMEM;
    seccomp_release(filter);
    errno = -status;
    return !status;
}
