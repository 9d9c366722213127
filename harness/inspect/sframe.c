#include "harness/inspect/sframe.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

enum {
    MAGIC = 0xdee2,
    HEADER_BYTES = 28,
    FLAG_SORTED = 1,
    FLAG_FROM_ENTRY = 4,
    NEWEST_VERSION = 3,
    MAX_WORDS = 15,
    PLT_STUB_BYTES = 16,
};

/* By version: the size of a function's entry in the index, and of the address that starts it. */
static const size_t entry_bytes[] = {0, 17, 20, 16}, start_bytes[] = {0, 4, 4, 8};

/* Once it has run past its end, all that it reads is 0. */
struct byte_reader {
    const uint8_t *bytes;
    uint64_t at, end;
    bool failed;
};

static uint64_t take(struct byte_reader *reader, size_t size)
{
    reader->failed |= reader->at > reader->end || reader->end - reader->at < size;
    uint64_t value = 0;
    for (size_t i = size; !reader->failed && i-- > 0;)
        value = value << 8 | reader->bytes[reader->at + i];
    reader->at += size;
    return value;
}

static uint64_t extend_sign(uint64_t value, size_t size)
{
    uint64_t sign = size ? (uint64_t)1 << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

static struct note *read_header(struct sframe *sframe)
{
    struct byte_reader header = {sframe->section, 0, sframe->bytes, false};
    if (!sframe->section || take(&header, 2) != MAGIC)
        return NOTE(CODE_SFRAME_DAMAGED);
    sframe->version = (unsigned)take(&header, 1);
    if (!sframe->version || sframe->version > NEWEST_VERSION)
        return note_with(NOTE(CODE_SFRAME_VERSION), "version", "%u", sframe->version);
    uint64_t flags = take(&header, 1), abi = take(&header, 1), fixed_frame = take(&header, 1);
    sframe->starts_from_entry = flags & FLAG_FROM_ENTRY;
    sframe->return_offset = (int8_t)take(&header, 1);
    uint64_t body = HEADER_BYTES + take(&header, 1), count = take(&header, 4);
    take(&header, 4);
    uint64_t rows_bytes = take(&header, 4);
    sframe->functions_at = body + take(&header, 4);
    sframe->rows_at = body + take(&header, 4);
    sframe->rows_end = sframe->rows_at + rows_bytes;
    /* A linker that does not know SFrame leaves each object's own table, unsorted. */
    if (header.failed || !(flags & FLAG_SORTED) || abi != sframe->arch->sframe_abi || fixed_frame ||
        sframe->functions_at + count * entry_bytes[sframe->version] > sframe->bytes ||
        sframe->rows_end > sframe->bytes)
        return NOTE(CODE_SFRAME_DAMAGED);
    sframe->count = count;
    return NULL;
}

void sframe_init(struct sframe *sframe, const struct image *image)
{
    *sframe = (struct sframe){.arch = arch_of(image)};
    for (struct section s = {0}; sframe->arch && image_next_section(image, &s);)
        if (text_equal(s.name, ".sframe") && s.data && s.data->d_size) {
            sframe->section = s.data->d_buf;
            sframe->bytes = s.data->d_size;
            sframe->address = s.header.sh_addr;
            sframe->refusal = read_header(sframe);
            return;
        }
}

static struct address_range read_range(const struct sframe *sframe, struct byte_reader *entry,
                                       size_t number)
{
    size_t size = start_bytes[sframe->version];
    uint64_t at = sframe->functions_at + number * entry_bytes[sframe->version];
    *entry = (struct byte_reader){sframe->section, at, sframe->bytes, false};
    uint64_t start = sframe->address + (sframe->starts_from_entry ? at : 0) +
                     extend_sign(take(entry, size), size);
    return (struct address_range){start, start + take(entry, 4)};
}

struct address_range sframe_function(const struct sframe *sframe, size_t number)
{
    struct byte_reader entry;
    return read_range(sframe, &entry, number);
}

struct function {
    struct address_range range;
    struct byte_reader rows;
    uint64_t row_count;
    size_t start_bytes; /* of each row */
    uint64_t period;    /* after which its rows repeat, as for PLT stubs; or 0 */
    bool flexible;      /* its rules name their registers */
    bool signal;
};

static bool read_function(const struct sframe *sframe, struct function *function, size_t number)
{
    struct byte_reader entry;
    function->range = read_range(sframe, &entry, number);
    function->rows = (struct byte_reader){sframe->section, sframe->rows_at + take(&entry, 4),
                                          sframe->rows_end, false};
    /* Version 3 moved the rest of the entry to the front of the rows. */
    bool moved = sframe->version >= 3;
    struct byte_reader *rest = moved ? &function->rows : &entry;
    function->row_count = take(rest, moved ? 2 : 4);
    uint64_t info = take(rest, 1), kind = moved ? take(rest, 1) & 0x1f : 0,
             period = sframe->version > 1 ? take(rest, 1) : PLT_STUB_BYTES;
    bool repeats = info & 0x10;
    function->start_bytes = (size_t)1 << (info & 0xf);
    function->period = repeats ? period : 0;
    function->flexible = kind == 1;
    function->signal = moved && (info & 0x80);
    return !rest->failed && function->start_bytes <= 4 && kind <= 1 && (period || !repeats);
}

static bool find_function(const struct sframe *sframe, struct function *function, uint64_t address)
{
    size_t low = 0;
    for (size_t high = sframe->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sframe_function(sframe, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && read_function(sframe, function, low - 1) && address >= function->range.start &&
           address < function->range.end;
}

/* The words of one row. */
struct words {
    struct byte_reader reader;
    size_t size;
    bool from_stack; /* the CFA counts from the stack pointer, unless the function is flexible */
    bool signed_return;
};

static bool has_more(const struct words *words)
{
    return words->reader.at < words->reader.end;
}

static int64_t take_offset(struct words *words)
{
    return (int64_t)extend_sign(take(&words->reader, words->size), words->size);
}

/* Keeps *@rule if the row has none. */
static void take_rule(struct unwind_rule *rule, struct words *words, bool flexible)
{
    enum { FROM_REGISTER = 1, LOADS = 2, REGISTER_SHIFT = 3 };
    uint64_t control = !has_more(words) ? 0 : flexible ? take(&words->reader, words->size) : LOADS;
    if (control)
        *rule = (struct unwind_rule){control & FROM_REGISTER ? (int)(control >> REGISTER_SHIFT)
                                                             : BASE_CFA,
                                     take_offset(words), control & LOADS};
}

static bool read_rules(const struct sframe *sframe, const struct function *function,
                       struct unwind_row *row, struct words *words)
{
    const struct arch *arch = sframe->arch;
    row->outermost = !has_more(words);
    row->signed_return = words->signed_return;
    if (row->outermost)
        return true;
    if (function->flexible)
        take_rule(&row->cfa, words, true);
    else
        row->cfa =
            (struct unwind_rule){words->from_stack ? arch->stack_register : arch->frame_register,
                                 take_offset(words), false};
    if (sframe->return_offset)
        row->return_address = (struct unwind_rule){BASE_CFA, sframe->return_offset, true};
    if (function->flexible || !sframe->return_offset)
        take_rule(&row->return_address, words, function->flexible);
    take_rule(&row->frame, words, function->flexible);
    return !words->reader.failed && row->cfa.base >= 0;
}

bool sframe_row_at(const struct sframe *sframe, struct unwind_row *row, uint64_t address)
{
    struct function function;
    if (!find_function(sframe, &function, address))
        return false;
    uint64_t size = function.range.end - function.range.start,
             offset = address - function.range.start,
             end = function.period ? function.period : size;
    offset %= end;
    struct byte_reader *rows = &function.rows;
    struct words words = {0};
    for (uint64_t i = 0; i < function.row_count && !rows->failed; i++) {
        uint64_t start = take(rows, function.start_bytes), info = take(rows, 1);
        if (start > offset) {
            end = MIN(start, end);
            break;
        }
        size_t word_size = (size_t)1 << (info >> 5 & 3), count = info >> 1 & MAX_WORDS;
        words = (struct words){{rows->bytes, rows->at, rows->at + count * word_size, false},
                               word_size,
                               info & 1,
                               info & 0x80};
        rows->at = words.reader.end;
        rows->failed |= word_size > 4 || rows->at > rows->end;
    }
    *row = (struct unwind_row){{address, MIN(address - offset + end, function.range.end)},
                               .cfa.base = BASE_UNKNOWN,
                               .frame.base = BASE_SAME,
                               .return_address.base = BASE_SAME,
                               .signal = function.signal};
    return words.size && !rows->failed && read_rules(sframe, &function, row, &words);
}

void sframe_release(struct sframe *sframe)
{
    note_free_at(&sframe->refusal);
    *sframe = (struct sframe){0};
}
