#include "harness/inspect/census.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/inspect/arch.h"
#include "harness/inspect/symbols.h"

/* Go keeps frame pointers, but its unwind tables never name the register, and a stripped program
 * has no tables. So its frames are counted by these prologues. */
static const struct prologue {
    int machine;
    const char *bytes;
    size_t length;
} prologues[] = {
    /* push %rbp; mov %rsp, %rbp */
    {EM_X86_64, "\x55\x48\x89\xe5", 4},
    /* lea N(%rsp), %rbp, before Go 1.21: with no offset, a short one and a long one */
    {EM_X86_64, "\x48\x8d\x2c\x24", 4},
    {EM_X86_64, "\x48\x8d\x6c\x24", 4},
    {EM_X86_64, "\x48\x8d\xac\x24", 4},
    /* sub x29, sp, #8 */
    {EM_AARCH64, "\xfd\x23\x00\xd1", 4},
};

static size_t go_count_frames(const struct image *image, const uint8_t *code, size_t size)
{
    size_t count = 0;
    for (const struct prologue *own = prologues; own < prologues + COUNT_OF(prologues); own++)
        for (const uint8_t *at = code;
             own->machine == image->header.e_machine &&
             (at = memmem(at, size - (size_t)(at - code), own->bytes, own->length));
             at += own->length)
            count++;
    return count;
}

static struct frame_use examine(const struct arch *arch, const struct unwind *unwind,
                                const struct address_range *function, const uint8_t *code)
{
    struct unwind_row row, deepest = {0};
    if (!unwind_row_at(unwind, &row, function->start, arch->frame_register) || row.outermost ||
        row.cfa.base != arch->stack_register || row.cfa.offset != arch->entry_cfa_offset)
        return (struct frame_use){.class = FRAME_UNKNOWN};
    /* Shrink-wrapping can put the prologue anywhere, so every row counts. */
    bool saved = false, bare = false;
    do {
        if (row.range.end > function->end)
            row.range.end = function->end;
        if (arch->has_frame(&row, code + (row.range.start - function->start)))
            return (struct frame_use){.class = FRAME_PRESENT};
        if (row.frame.base != BASE_SAME && (!saved || row.cfa.offset > deepest.cfa.offset))
            deepest = row;
        saved |= row.frame.base != BASE_SAME;
        bare |= arch->needs_frame(&row);
    } while (row.range.end < function->end &&
             unwind_row_at(unwind, &row, row.range.end, arch->frame_register));
    if (!saved)
        return (struct frame_use){FRAME_NEEDLESS, .bare = bare};
    return (struct frame_use){FRAME_REUSED,
                              .handwritten = arch->is_handwritten &&
                                             arch->is_handwritten(unwind, deepest.range.start)};
}

/* Returns NULL unless @function lies in @section. */
static const uint8_t *code_in(const struct section *section, const struct address_range *function)
{
    uint64_t base = section->header.sh_addr;
    if (!(section->header.sh_flags & SHF_EXECINSTR) || !section->data || function->start < base ||
        function->end <= function->start || function->end - base > section->data->d_size)
        return NULL;
    return (const uint8_t *)section->data->d_buf + (function->start - base);
}

bool census_has_prologue(const struct image *image, const struct address_range *range)
{
    static const char mov_x29_sp[] = {'\xfd', '\x03', 0, '\x91'};
    for (struct section s = {0}; image_next_section(image, &s);) {
        const uint8_t *code = code_in(&s, range);
        size_t size = range->end - range->start;
        if (code)
            return go_count_frames(image, code, size) ||
                   (image->header.e_machine == EM_AARCH64 &&
                    memmem(code, size, mov_x29_sp, sizeof(mov_x29_sp)));
    }
    return false;
}

/* The class is unknown unless @function lies in @section. */
static struct frame_use examine_in(const struct section *section, const struct image *image,
                                   const struct unwind *unwind,
                                   const struct address_range *function)
{
    const uint8_t *code = code_in(section, function);
    if (!code)
        return (struct frame_use){.class = FRAME_UNKNOWN};
    if (!unwind_is_go(unwind, function->start))
        return examine(arch_of(image), unwind, function, code);
    return (struct frame_use){.class = go_count_frames(image, code, function->end - function->start)
                                           ? FRAME_PRESENT
                                           : FRAME_NEEDLESS};
}

struct frame_use census_examine(const struct image *image, const struct unwind *unwind,
                                const struct address_range *range)
{
    const struct arch *arch = arch_of(image);
    struct frame_use use = {.class = FRAME_UNKNOWN};
    for (struct section s = {0}; arch && !use.class && image_next_section(image, &s);)
        use = text_starts_with(s.name, ".plt") && range->start == s.header.sh_addr
                  ? (struct frame_use){.class = FRAME_NEEDLESS}
                  : examine_in(&s, image, unwind, range);
    return use;
}

enum frame_class census_classify(const struct image *image, const struct unwind *unwind,
                                 const struct address_range *range)
{
    return census_examine(image, unwind, range).class;
}

bool census_moves_stack(const struct image *image, const struct unwind *unwind,
                        const struct address_range *range)
{
    const struct arch *arch = arch_of(image);
    struct unwind_row row;
    for (uint64_t at = range->start;
         arch && at < range->end && unwind_row_at(unwind, &row, at, arch->frame_register);
         at = row.range.end)
        if (row.cfa.offset != arch->entry_cfa_offset)
            return true;
    return false;
}

/* Reading the code is slow, so this stops looking once unforced frames are plainly the rule. */
static bool is_forced(const struct census *census, const struct census_signs *signs,
                      const struct section *section, const struct arch *arch,
                      const struct address_range *function)
{
    enum { PLENTY = 1000, RARE = 20 };
    if (census->framed > PLENTY &&
        (signs->forced + signs->bare + census->reused) * RARE < census->framed)
        return false;
    return arch->forces_frame((const uint8_t *)section->data->d_buf +
                                  (function->start - section->header.sh_addr),
                              function->end - function->start);
}

static struct address_range span_of_code(const struct image *image)
{
    struct address_range span = {UINT64_MAX, 0};
    for (struct section s = {0}; image_next_section(image, &s);)
        if (s.header.sh_flags & SHF_EXECINSTR)
            span = (struct address_range){MIN(span.start, s.header.sh_addr),
                                          MAX(span.end, s.header.sh_addr + s.header.sh_size)};
    return span;
}

/* Reads the code of @section that no unwind table covers. A stripped program in Go has its frames
 * there. In any other file, the calls tell compiled code from assembly, which makes few. */
static void count_uncovered(struct census *census, struct census_signs *signs,
                            const struct section *section, const struct image *image,
                            const struct unwind *unwind)
{
    struct address_range all_code = span_of_code(image);
    uint64_t base = section->header.sh_addr, size = section->data->d_size, done = 0;
    for (size_t i = 0; i <= unwind->count && done < size; i++) {
        const struct address_range *next = i < unwind->count ? &unwind->functions[i] : NULL;
        if (next && next->start < base)
            continue;
        uint64_t until = next ? MIN(next->start - base, size) : size,
                 length = until - MIN(until, done);
        const uint8_t *code = (const uint8_t *)section->data->d_buf + done;
        size_t frames = unwind->is_go ? go_count_frames(image, code, length) : 0;
        census->framed += frames;
        if (signs && frames)
            signs->go_bytes += length;
        else if (signs)
            signs->uncovered_calls +=
                arch_of(image)->count_calls(code, length, base + done, all_code);
        done = next ? MAX(done, next->end - base) : size;
    }
}

static void count_functions(struct census *census, struct census_signs *signs,
                            const struct arch *arch, const struct image *image)
{
    AUTO(unwind) unwind = {0};
    unwind_init(&unwind, image);
    for (struct section s = {0}; image_next_section(image, &s);) {
        if (!(s.header.sh_flags & SHF_EXECINSTR) || text_starts_with(s.name, ".plt") ||
            text_equal(s.name, ".iplt"))
            continue;
        if (s.data && (signs || unwind.is_go))
            count_uncovered(census, signs, &s, image, &unwind);
        for (size_t i = 0; i < unwind.count; i++) {
            struct frame_use use = examine_in(&s, image, &unwind, &unwind.functions[i]);
            census->framed += use.class == FRAME_PRESENT;
            census->frameless += use.class == FRAME_NEEDLESS;
            census->reused += use.class == FRAME_REUSED;
            if (!signs)
                continue;
            signs->forced += use.class == FRAME_PRESENT &&
                             !unwind_is_go(&unwind, unwind.functions[i].start) &&
                             is_forced(census, signs, &s, arch, &unwind.functions[i]);
            signs->bare += use.bare;
            signs->handwritten += use.handwritten;
        }
    }
    if (!signs)
        return;
    for (size_t i = 0; i < unwind.count; i++)
        signs->covered_bytes += MIN(unwind.functions[i].end - unwind.functions[i].start,
                                    census->code_bytes - signs->covered_bytes);
    signs->tables_damaged = unwind.damaged;
    signs->only_assembly = symbols_show_only_assembly(image);
}

void census_count(struct census *census, struct census_signs *signs, const struct image *image)
{
    *census = (struct census){.arch = arch_name(image),
                              .code_bytes = image_code_bytes(image),
                              .eh_frame_bytes = image_eh_frame_bytes(image),
                              .sframe_bytes = image_section_bytes(image, ".sframe")};
    if (signs)
        *signs = (struct census_signs){0};
    const struct arch *arch = arch_of(image);
    if (!arch) {
        census->unknown = NOTE(CODE_OTHER_ARCHITECTURE, "arch", census->arch);
    } else if (!image_is_linked(image)) {
        census->unknown = NOTE(CODE_NOT_LINKED);
    } else {
        count_functions(census, signs, arch, image);
        if (!census_functions(census))
            census->unknown = NOTE(CODE_NO_UNWIND_TABLES);
    }
}

void census_take(struct census *census, const struct image *image)
{
    census_count(census, NULL, image);
    census->code_sha256 = image_code_hash(image);
}
