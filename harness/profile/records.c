#include "harness/profile/records.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "harness/exec/events.h"

struct perf_event_attr records_attr(const struct sampling *sampling, uint32_t hybrid_pmu)
{
    struct perf_event_attr attr;
    events_attr(&attr, "cycles", hybrid_pmu);
    attr.read_format = 0;
    attr.disabled = attr.enable_on_exec = !sampling->at_once;
    attr.freq = 1;
    attr.sample_freq = sampling->frequency;
    if (!sampling->by_cycles) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_CPU_CLOCK;
    }
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    if (sampling->chain)
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (sampling->stack_bytes) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = sampling->arch->sampled_mask;
        attr.sample_stack_user = sampling->stack_bytes;
    }
    attr.exclude_guest = 0;
    attr.exclude_callchain_kernel = 1;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = !sampling->tracks_apart;
    attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

struct perf_event_attr records_tracking_attr(const struct sampling *sampling)
{
    struct perf_event_attr attr =
        records_attr(&(struct sampling){.at_once = sampling->at_once, .frequency = 1}, 0);
    attr.config = PERF_COUNT_SW_DUMMY;
    return attr;
}

size_t records_largest(const struct sampling *sampling)
{
    /* Room for a chain of the usual cap, and the registers. */
    return MIN(sampling->stack_bytes + 1536, 65536);
}

struct cursor {
    const uint64_t *at, *end;
};

/* NULL, from then on, if there are fewer than @count words left. */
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

/* Of a word that holds two 32-bit values. */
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

struct perf_record records_parse(const struct sampling *sampling, const uint64_t *words,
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
