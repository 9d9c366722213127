#include "harness/inspect/arch.h"

static const struct arch *const arches[] = {&arch_x86_64, &arch_aarch64};

static const struct {
    int machine;
    const char *name;
} other_arches[] = {
    {EM_386, "i386"},    {EM_ARM, "arm"},
    {EM_PPC64, "ppc64"}, {EM_S390, "s390"},
    {EM_RISCV, "riscv"}, {EM_MIPS, "mips"},
    {EM_X86_64, "x32"},  {EM_AARCH64, "aarch64_be or ilp32"},
};

const struct arch *arch_of(const struct image *image)
{
    const GElf_Ehdr *header = &image->header;
    for (size_t i = 0; image->elf && i < COUNT_OF(arches); i++)
        if (arches[i]->machine == header->e_machine && header->e_ident[EI_CLASS] == ELFCLASS64 &&
            header->e_ident[EI_DATA] == ELFDATA2LSB)
            return arches[i];
    return NULL;
}

char *arch_name(const struct image *image)
{
    const struct arch *arch = arch_of(image);
    if (arch)
        return xstrdup(arch->name);
    for (size_t i = 0; i < COUNT_OF(other_arches); i++)
        if (other_arches[i].machine == image->header.e_machine)
            return xstrdup(other_arches[i].name);
    return xasprintf("ELF machine %d", image->header.e_machine);
}
