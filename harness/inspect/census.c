#include "harness/inspect/census.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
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

static const struct arch *identify(struct census *census, const GElf_Ehdr *header)
{
    for (size_t i = 0; i < COUNT_OF(arches); i++)
        if (arches[i]->machine == header->e_machine && header->e_ident[EI_CLASS] == ELFCLASS64 &&
            header->e_ident[EI_DATA] == ELFDATA2LSB) {
            census->arch = xstrdup(arches[i]->name);
            return arches[i];
        }
    census->arch = xasprintf("ELF machine %d", header->e_machine);
    for (size_t i = 0; i < COUNT_OF(other_arches); i++)
        if (other_arches[i].machine == header->e_machine)
            string_replace(&census->arch, xstrdup(other_arches[i].name));
    return NULL;
}

static void count_function(struct census *census, const struct arch *arch,
                           const struct unwind *unwind, const struct address_range *function,
                           const uint8_t *code)
{
    struct unwind_row row;
    if (!unwind_row_at(unwind, &row, function->start, arch->frame_register) || row.outermost ||
        row.cfa_register != arch->stack_register || row.cfa_offset != arch->entry_cfa_offset)
        return;
    /* Shrink-wrapping can put the prologue anywhere, so every row counts. */
    bool saved = false;
    do {
        if (row.range.end > function->end)
            row.range.end = function->end;
        if (arch->has_frame(&row, code + (row.range.start - function->start))) {
            census->framed++;
            return;
        }
        saved |= row.frame_register_saved;
    } while (row.range.end < function->end &&
             unwind_row_at(unwind, &row, row.range.end, arch->frame_register));
    if (saved)
        census->reused++;
    else
        census->frameless++;
}

static void count_functions(struct census *census, const struct arch *arch,
                            const struct image *image)
{
    AUTO(unwind) unwind = {0};
    unwind_init(&unwind, image);
    for (struct section s = {0}; image_next_section(image, &s);) {
        if (!(s.header.sh_flags & SHF_EXECINSTR) || !s.data || text_starts_with(s.name, ".plt") ||
            text_equal(s.name, ".iplt"))
            continue;
        uint64_t base = s.header.sh_addr;
        for (size_t i = 0; i < unwind.count; i++) {
            const struct address_range *function = &unwind.functions[i];
            if (function->start >= base && function->end - base <= s.data->d_size)
                count_function(census, arch, &unwind, function,
                               (const uint8_t *)s.data->d_buf + (function->start - base));
        }
    }
}

void census_take(struct census *census, const struct image *image)
{
    *census = (struct census){0};
    census->code_sha256 = image_code_hash(image, &census->code_bytes);
    const struct arch *arch = identify(census, &image->header);
    if (!arch) {
        census->unknown = xasprintf(
            "it is for %s, and fpab reads the frames of x86-64 and aarch64 only", census->arch);
    } else if (!image_is_linked(image)) {
        census->unknown = xstrdup("it is not linked: inspect the executable or the shared library");
    } else {
        count_functions(census, arch, image);
        if (!census_functions(census))
            census->unknown =
                xstrdup("no function has unwind tables: build with -fasynchronous-unwind-tables");
    }
}
