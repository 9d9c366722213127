#include "harness/builder/flag_set.h"

#include "harness/process/command.h"

/* Fedora 41 and Ubuntu 24.04. Each architecture's compiler refuses the others' flags. */
static const char *const sets[] = {
    [FLAG_SET_NONE] = "",
    [FLAG_SET_FEDORA] = "-flto=auto -ffat-lto-objects -fexceptions -g -pipe "
                        "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS "
                        "-fstack-protector-strong -mtune=generic -fasynchronous-unwind-tables "
                        "-fstack-clash-protection -fcf-protection -mbranch-protection=standard "
                        "-fPIE -pie -mtls-dialect=gnu2 -Wl,-z,relro -Wl,--as-needed "
                        "-Wl,-z,pack-relative-relocs -Wl,-z,now",
    [FLAG_SET_UBUNTU] = "-g -flto=auto -ffat-lto-objects -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 "
                        "-fstack-protector-strong -fstack-clash-protection -fcf-protection "
                        "-mbranch-protection=standard -Wl,-Bsymbolic-functions -Wl,-z,relro",
};

void flag_set_add(struct strlist *flags, enum flag_set set, const struct toolchain *toolchain)
{
    AUTO(strlist) wanted = {0};
    strlist_split(&wanted, sets[set], " ");
    struct error refusal;
    for (size_t i = 0; i < wanted.count; i++)
        if (toolchain_links(toolchain, ARGV("-O2", "-Werror", wanted.items[i]), &refusal))
            strlist_add(flags, wanted.items[i]);
}
