#include "harness/distro/distro.h"

#include "analysis/base/text.h"
#include "harness/process/env.h"

const struct distro *const distros[] = {&debian_distro, &rpm_distro, &arch_distro, NULL};

const struct distro *distro_of_host(void)
{
    for (size_t i = 0; distros[i]; i++) {
        AUTO_FREE char *program = env_find_program(NULL, NULL, distros[i]->manager_program);
        if (program)
            return distros[i];
    }
    return NULL;
}

const struct distro *distro_of_packaging(enum packaging packaging)
{
    for (size_t i = 0; distros[i]; i++)
        if (distros[i]->packaging == packaging)
            return distros[i];
    return NULL;
}

const struct distro *distro_of_source(enum source_kind kind)
{
    for (size_t i = 0; distros[i]; i++)
        if (distros[i]->download_source && distros[i]->source_kind == kind)
            return distros[i];
    return NULL;
}

const struct distro *distro_of_root(const char *name)
{
    for (size_t i = 0; distros[i]; i++)
        if (distros[i]->releases && text_fits(distros[i]->releases, name))
            return distros[i];
    const struct distro *host = distro_of_host();
    return host && host->releases ? host : &debian_distro;
}
