#include "harness/inspect/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

/* libdw decodes a function's rules but does not list the functions, so that is done here. */
struct byte_cursor {
    const uint8_t *at, *end;
};

/* Reads a little-endian value of the fixed-size forms, which are all that toolchains use here. */
static bool read_encoded(struct byte_cursor *cursor, uint8_t encoding, uint64_t *value)
{
    static const size_t sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    size_t size = sizes[encoding & 7];
    if (!size || cursor->end - cursor->at < (ptrdiff_t)size)
        return false;
    *value = (encoding & DW_EH_PE_signed) && (cursor->at[size - 1] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = size; i-- > 0;)
        *value = *value << 8 | cursor->at[i];
    cursor->at += size;
    return true;
}

static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    if (cie->augmentation[0] != 'z' || !cie->augmentation_data)
        return DW_EH_PE_absptr;
    struct byte_cursor data = {cie->augmentation_data,
                               cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter && data.at < data.end; letter++) {
        uint64_t personality;
        if (*letter == 'R')
            return *data.at;
        if (*letter == 'L')
            data.at++;
        else if (*letter == 'P' && !read_encoded(&data, *data.at++, &personality))
            break;
    }
    return DW_EH_PE_absptr;
}

static void add_function(struct unwind *unwind, const struct section *section, const Dwarf_FDE *fde,
                         uint8_t encoding)
{
    struct byte_cursor cursor = {fde->start, fde->end};
    uint64_t start, length;
    if (!read_encoded(&cursor, encoding, &start) || !read_encoded(&cursor, encoding, &length))
        return;
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start += section->header.sh_addr +
                 (uint64_t)(fde->start - (const uint8_t *)section->data->d_buf);
    /* The linker leaves 0 for a function that it has dropped. */
    if (start && start + length > start)
        *ARRAY_PUSH(unwind->functions, unwind->count) =
            (struct address_range){start, start + length};
}

void *address_range_find(const void *items, size_t count, size_t size, uint64_t address)
{
    const struct address_range *last = NULL;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct address_range *range = (const void *)((const char *)items + middle * size);
        if (range->start <= address) {
            last = range;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return last && address < last->end ? (void *)last : NULL;
}

bool unwind_covers(const struct unwind *unwind, uint64_t address)
{
    return address_range_find(unwind->functions, unwind->count, sizeof(*unwind->functions),
                              address);
}

static int by_start(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void sort_functions(struct unwind *unwind)
{
    if (unwind->count)
        qsort(unwind->functions, unwind->count, sizeof(*unwind->functions), by_start);
}

static void list_functions(struct unwind *unwind, const struct image *image, const char *name)
{
    bool eh = text_equal(name, ".eh_frame");
    const unsigned char *ident = image->header.e_ident;
    for (struct section s = {0}; image_next_section(image, &s);) {
        if (!text_equal(s.name, name) || !s.data)
            continue;
        Dwarf_CFI_Entry entry, cie;
        int status;
        for (Dwarf_Off at = 0, next, unused;
             (status = dwarf_next_cfi(ident, s.data, eh, at, &next, &entry)) == 0 && next > at;
             at = next) {
            if (dwarf_cfi_cie_p(&entry))
                continue;
            if (dwarf_next_cfi(ident, s.data, eh, entry.fde.CIE_pointer, &unused, &cie) == 0 &&
                dwarf_cfi_cie_p(&cie))
                add_function(unwind, &s, &entry.fde, address_encoding(&cie.cie));
            else
                unwind->damaged = true;
        }
        unwind->damaged |= status < 0;
    }
    sort_functions(unwind);
}

void unwind_init(struct unwind *unwind, const struct image *image)
{
    *unwind = (struct unwind){.eh_frame = dwarf_getcfi_elf(image->elf)};
    unwind->is_go = image_section_bytes(image, "@(.go.buildinfo|.note.go.buildid|*.gopclntab)") > 0;
    if (unwind->eh_frame)
        list_functions(unwind, image, ".eh_frame");
    if (!image_section_bytes(image, ".debug_frame"))
        return;
    unwind->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    unwind->debug_frame = dwarf_getcfi(unwind->dwarf);
    AUTO(unwind) debug = {0};
    if (unwind->debug_frame)
        list_functions(&debug, image, ".debug_frame");
    unwind->damaged |= debug.damaged;
    for (size_t i = 0, known = unwind->count; i < debug.count; i++)
        if (!address_range_find(unwind->functions, known, sizeof(*unwind->functions),
                                debug.functions[i].start))
            *ARRAY_PUSH(unwind->functions, unwind->count) = debug.functions[i];
    sort_functions(unwind);
}

/* Returns a frame that the caller frees, or NULL. */
static Dwarf_Frame *frame_in(Dwarf_CFI *table, uint64_t address)
{
    Dwarf_Frame *frame;
    return table && dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

static Dwarf_Frame *frame_at(const struct unwind *unwind, uint64_t address)
{
    Dwarf_Frame *frame = frame_in(unwind->eh_frame, address);
    return frame ? frame : frame_in(unwind->debug_frame, address);
}

bool unwind_is_go(const struct unwind *unwind, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = unwind->is_go ? frame_in(unwind->eh_frame, address) : NULL;
    return unwind->is_go && !frame;
}

static struct unwind_rule read_cfa(Dwarf_Frame *frame)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return (struct unwind_rule){.base = BASE_UNKNOWN};
    if (ops[0].atom == DW_OP_bregx)
        return (struct unwind_rule){(int)ops[0].number, (int64_t)ops[0].number2, false};
    if (ops[0].atom >= DW_OP_breg0 && ops[0].atom <= DW_OP_breg31)
        return (struct unwind_rule){ops[0].atom - DW_OP_breg0, (int64_t)ops[0].number, true};
    return (struct unwind_rule){.base = BASE_UNKNOWN};
}

/* A register that is saved elsewhere than in a slot has an unknown base. */
static struct unwind_rule read_rule(Dwarf_Frame *frame, int number, bool *undefined)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    bool known = dwarf_frame_register(frame, number, room, &ops, &count) == 0;
    *undefined = known && !count && ops;
    if (!known || !count)
        return (struct unwind_rule){.base = BASE_SAME};
    if (count > 1 && ops[1].atom == DW_OP_plus_uconst)
        return (struct unwind_rule){BASE_CFA, (int64_t)ops[1].number, true};
    return (struct unwind_rule){.base = BASE_UNKNOWN};
}

bool unwind_row_at(const struct unwind *unwind, struct unwind_row *row, uint64_t address,
                   int frame_register)
{
    AUTO_FREE Dwarf_Frame *frame = frame_at(unwind, address);
    if (!frame)
        return false;
    /* The start that libdw gives is stale after DW_CFA_restore_state; only the end holds. */
    Dwarf_Addr end;
    bool signal, undefined;
    int return_register = dwarf_frame_info(frame, NULL, &end, &signal);
    *row = (struct unwind_row){.range = {address, end}, .cfa = read_cfa(frame), .signal = signal};
    row->frame = read_rule(frame, frame_register, &undefined);
    row->return_address = read_rule(frame, return_register, &row->outermost);
    return end > address;
}

void unwind_saved_slots(const struct unwind *unwind, int64_t *slots, const int *registers,
                        size_t count, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = frame_at(unwind, address);
    bool undefined;
    for (size_t i = 0; i < count; i++)
        slots[i] = frame ? read_rule(frame, registers[i], &undefined).offset : 0;
}

void unwind_release(struct unwind *unwind)
{
    dwarf_end(unwind->dwarf);
    dwarf_cfi_end(unwind->eh_frame);
    free(unwind->functions);
    *unwind = (struct unwind){0};
}
