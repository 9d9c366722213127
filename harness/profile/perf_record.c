#include "harness/profile/perf_record.h"

#include <string.h>
#include <sys/param.h>

struct cursor {
    const uint64_t *at, *end;
};

/* Returns the next @count words. If there are too few, this and all later calls return NULL. */
static const uint64_t *take(struct cursor *cursor, uint64_t count)
{
    const uint64_t *words = cursor->at;
    cursor->at = words && count <= (uint64_t)(cursor->end - words) ? words + count : NULL;
    return cursor->at ? words : NULL;
}

static uint64_t take_word(struct cursor *cursor)
{
    const uint64_t *word = take(cursor, 1);
    return word ? *word : 0;
}

/* Returns the first or the second of the two 32-bit values in @word. */
static uint32_t half(uint64_t word, size_t which)
{
    uint32_t halves[2];
    memcpy(halves, &word, sizeof(word));
    return halves[which];
}

static void parse_sample(struct perf_record *record, struct cursor *cursor,
                         const struct sampling *sampling)
{
    record->ip = take_word(cursor);
    record->pid = half(take_word(cursor), 0);
    record->time_ns = take_word(cursor);
    record->period = take_word(cursor);
    if (sampling->chain) {
        record->chain_count = take_word(cursor);
        record->chain = take(cursor, record->chain_count);
        for (; record->chain && record->chain_count && *record->chain >= PERF_CONTEXT_MAX;
             record->chain_count--)
            record->chain++;
    }
    if (!sampling->stack_bytes)
        return;
    uint64_t abi = take_word(cursor);
    const uint64_t *registers = take(cursor, abi ? sampling->arch->sampled_count : 0);
    record->registers = abi == PERF_SAMPLE_REGS_ABI_64 ? registers : NULL;
    uint64_t room = take_word(cursor) / 8 * 8;
    record->stack = (const uint8_t *)take(cursor, room / 8);
    uint64_t used = room ? take_word(cursor) : 0;
    record->stack_size = MIN(used, room);
    record->stack_is_full = used >= room;
}

static void parse_mapping(struct perf_record *record, struct cursor *cursor)
{
    record->pid = half(take_word(cursor), 0);
    record->start = take_word(cursor);
    record->length = take_word(cursor);
    record->offset = take_word(cursor);
    take(cursor, 1); /* the device */
    record->inode = take_word(cursor);
    take(cursor, 2); /* its generation, and the rights */
    record->path = (const char *)cursor->at;
    if (record->path && !memchr(record->path, 0, (size_t)(cursor->end - cursor->at) * 8))
        cursor->at = NULL;
}

struct perf_record perf_record_parse(const struct sampling *sampling, const uint64_t *words,
                                     size_t size)
{
    struct perf_event_header header;
    if (size < 3 * sizeof(*words))
        return (struct perf_record){.size = size};
    memcpy(&header, words, sizeof(header));
    struct cursor cursor = {words + 1, words + size / 8};
    /* All but samples end in their time. */
    struct perf_record record = {.size = size, .time_ns = cursor.end[-1]};
    if (header.type == PERF_RECORD_SAMPLE) {
        record.kind = RECORD_SAMPLE;
        parse_sample(&record, &cursor, sampling);
    } else if (header.type == PERF_RECORD_MMAP2) {
        record.kind = RECORD_MAP;
        parse_mapping(&record, &cursor);
    } else if (header.type == PERF_RECORD_LOST) {
        record.kind = RECORD_LOST;
        record.lost = words[2];
    } else if (header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE) {
        record.kind = header.type == PERF_RECORD_THROTTLE ? RECORD_THROTTLE : RECORD_UNTHROTTLE;
    } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
        record.kind = header.type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
        record.pid = half(words[1], 0);
        record.parent = half(words[1], 1);
    } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        record.kind = RECORD_EXEC;
        record.pid = half(words[1], 0);
    }
    return cursor.at ? record : (struct perf_record){.size = size};
}

bool stack_copy_register(const struct stack_copy *copy, int number, uint64_t *value)
{
    for (size_t slot = 0; slot < copy->arch->sampled_count; slot++)
        if (copy->arch->sampled_registers[slot] == number) {
            *value = copy->sample->registers[slot];
            return true;
        }
    return false;
}

bool stack_copy_read(struct stack_copy *copy, uint64_t address, uint64_t *word)
{
    enum { POPPED_BYTES = 256 };
    const struct perf_record *sample = copy->sample;
    uint64_t top = 0;
    stack_copy_register(copy, copy->arch->stack_register, &top);
    /* In an epilogue the tables still point at slots that have been popped, and so were not
     * copied. Of those registers only the frame pointer is needed to go on. */
    if (top - address - 1 < POPPED_BYTES)
        return stack_copy_register(copy, copy->arch->frame_register, word);
    uint64_t offset = address - top;
    if (offset > sample->stack_size || sample->stack_size - offset < sizeof(*word)) {
        copy->ran_out |= address >= top;
        return false;
    }
    memcpy(word, sample->stack + offset, sizeof(*word));
    copy->needed_bytes = MAX(copy->needed_bytes, offset + sizeof(*word));
    return true;
}
