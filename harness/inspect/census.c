#include "harness/inspect/census.h"

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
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

static const struct arch *arch_of(const GElf_Ehdr *header)
{
    for (size_t i = 0; i < COUNT_OF(arches); i++)
        if (arches[i]->machine == header->e_machine && header->e_ident[EI_CLASS] == ELFCLASS64 &&
            header->e_ident[EI_DATA] == ELFDATA2LSB)
            return arches[i];
    return NULL;
}

static const struct arch *identify(struct census *census, const GElf_Ehdr *header)
{
    const struct arch *arch = arch_of(header);
    if (arch) {
        census->arch = xstrdup(arch->name);
        return arch;
    }
    census->arch = xasprintf("ELF machine %d", header->e_machine);
    for (size_t i = 0; i < COUNT_OF(other_arches); i++)
        if (other_arches[i].machine == header->e_machine)
            string_replace(&census->arch, xstrdup(other_arches[i].name));
    return NULL;
}

static enum frame_class classify(const struct arch *arch, const struct unwind *unwind,
                                 const struct address_range *function, const uint8_t *code)
{
    struct unwind_row row;
    if (!unwind_row_at(unwind, &row, function->start, arch->frame_register) || row.outermost ||
        row.cfa_register != arch->stack_register || row.cfa_offset != arch->entry_cfa_offset)
        return FRAME_UNKNOWN;
    /* Shrink-wrapping can put the prologue anywhere, so every row counts. */
    bool saved = false;
    do {
        if (row.range.end > function->end)
            row.range.end = function->end;
        if (arch->has_frame(&row, code + (row.range.start - function->start)))
            return FRAME_PRESENT;
        saved |= row.frame_register_saved;
    } while (row.range.end < function->end &&
             unwind_row_at(unwind, &row, row.range.end, arch->frame_register));
    return saved ? FRAME_REUSED : FRAME_NEEDLESS;
}

/* Unknown unless @function lies in @section. */
static enum frame_class classify_in(const struct section *section, const struct arch *arch,
                                    const struct unwind *unwind,
                                    const struct address_range *function)
{
    uint64_t base = section->header.sh_addr;
    if (!(section->header.sh_flags & SHF_EXECINSTR) || !section->data || function->start < base ||
        function->end <= function->start || function->end - base > section->data->d_size)
        return FRAME_UNKNOWN;
    return classify(arch, unwind, function,
                    (const uint8_t *)section->data->d_buf + (function->start - base));
}

enum frame_class census_classify(const struct image *image, const struct unwind *unwind,
                                 const struct address_range *range)
{
    const struct arch *arch = image->elf ? arch_of(&image->header) : NULL;
    enum frame_class class = FRAME_UNKNOWN;
    for (struct section s = {0}; arch && !class && image_next_section(image, &s);)
        class = text_starts_with(s.name, ".plt") && range->start == s.header.sh_addr
                    ? FRAME_NEEDLESS
                    : classify_in(&s, arch, unwind, range);
    return class;
}

bool census_moves_stack(const struct image *image, const struct unwind *unwind,
                        const struct address_range *range)
{
    const struct arch *arch = arch_of(&image->header);
    struct unwind_row row;
    for (uint64_t at = range->start;
         arch && at < range->end && unwind_row_at(unwind, &row, at, arch->frame_register);
         at = row.range.end)
        if (row.cfa_offset != arch->entry_cfa_offset)
            return true;
    return false;
}

static void count_functions(struct census *census, const struct arch *arch,
                            const struct image *image)
{
    AUTO(unwind) unwind = {0};
    unwind_init(&unwind, image);
    for (struct section s = {0}; image_next_section(image, &s);) {
        if (text_starts_with(s.name, ".plt") || text_equal(s.name, ".iplt"))
            continue;
        for (size_t i = 0; i < unwind.count; i++) {
            enum frame_class class = classify_in(&s, arch, &unwind, &unwind.functions[i]);
            census->framed += class == FRAME_PRESENT;
            census->frameless += class == FRAME_NEEDLESS;
            census->reused += class == FRAME_REUSED;
        }
    }
}

void census_take(struct census *census, const struct image *image)
{
    *census = (struct census){0};
    census->code_sha256 = image_code_hash(image, &census->code_bytes);
    const struct arch *arch = identify(census, &image->header);
    if (!arch) {
        census->unknown = NOTE(CODE_OTHER_ARCHITECTURE, "arch", census->arch);
    } else if (!image_is_linked(image)) {
        census->unknown = NOTE(CODE_NOT_LINKED);
    } else {
        count_functions(census, arch, image);
        if (!census_functions(census))
            census->unknown = NOTE(CODE_NO_UNWIND_TABLES);
    }
}
