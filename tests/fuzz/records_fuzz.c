/* The first word chooses what is sampled, and the rest is a ring's content. */
#include <string.h>
#include <sys/param.h>

#include "harness/profile/spaces.h"
#include "harness/profile/stack_judge.h"
#include "tests/fuzz/fuzz.h"

static void check_record(const struct sampling *sampling, struct spaces *spaces,
                         const uint8_t *bytes, size_t size)
{
    AUTO_FREE uint64_t *words = memcpy(xcalloc(size, 1), bytes, size);
    const uint8_t *end = (const uint8_t *)words + size;
    struct perf_record record = perf_record_parse(sampling, words, size);
    require(!record.chain_count || (const uint8_t *)(record.chain + record.chain_count) <= end);
    require(!record.registers ||
            (const uint8_t *)(record.registers + sampling->arch->sampled_count) <= end);
    require(!record.stack_size || record.stack + record.stack_size <= end);
    require(!record.path || (const uint8_t *)strchr(record.path, 0) < end);
    if (record.kind == RECORD_SAMPLE) {
        process_locate(spaces_process(spaces, record.pid), record.ip);
        size_t half = record.chain_count / 2;
        struct judgement judgement = judge_walk(
            &(struct walks){record.chain, half, record.pid % 2, half ? record.chain + half : NULL,
                            half, record.time_ns % 2 ? half - 1 : SIZE_MAX});
        require(judgement.frame < MAX(half, 1));
    } else if (!record.path || record.path[0] != '/') {
        /* A path would have the machine's own files opened. */
        spaces_follow(spaces, &record);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    struct sampling sampling = {.arch = bytes[0] & 1 ? &arch_x86_64 : &arch_aarch64,
                                .chain = bytes[0] & 2,
                                .stack_bytes = bytes[0] & 4 ? 64 : 0};
    AUTO(spaces) spaces = {0};
    struct perf_event_header header;
    for (size_t at = sizeof(uint64_t); at + sizeof(header) <= size;
         at += MAX(header.size, sizeof(header))) {
        memcpy(&header, bytes + at, sizeof(header));
        check_record(&sampling, &spaces, bytes + at, MIN(header.size, size - at));
    }
    return 0;
}
