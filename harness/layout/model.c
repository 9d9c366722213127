#include "harness/layout/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "harness/layout/linker.h"
#include "harness/layout/padding.h"

/* Change this with the meaning or the size of anything that is stored. */
#define FORMAT "fpab layouts 2"

/* A layout is put together in parts of this size, which stay in the processor's cache. */
enum { PART_SIZE = 256 << 10, FIELD_SIZE = sizeof(uint32_t) };

uint32_t *model_draw_gaps(const struct model *model, uint64_t seed)
{
    struct rng rng = {seed};
    uint32_t *gaps = xcalloc(model->facts.block_count, sizeof(*gaps));
    for (size_t i = 0; i < model->facts.block_count; i++) {
        const struct block *block = &model->blocks[i];
        if (block->end == END_GAP || block->end == END_OFFSET)
            gaps[i] = (uint32_t)rng_below(&rng, block->end == END_GAP ? CACHE_LINE : PAGE) &
                      ~(block->step - 1);
    }
    return gaps;
}

uint32_t *model_shifts(const struct model *model, const uint32_t *gaps)
{
    uint32_t *shifts = xcalloc(model->facts.block_count, sizeof(*shifts)), after = 0;
    for (size_t i = 0; i < model->facts.block_count; i++) {
        const struct block *block = &model->blocks[i];
        shifts[i] = block->end == END_OFFSET ? 0 : block_shift(block, after);
        after = block->start + shifts[i] + block->size + gaps[i];
    }
    return shifts;
}

static const uint32_t *shifts_for(struct model *model, uint64_t seed)
{
    if (!model->shifts || model->seed != seed) {
        AUTO_FREE uint32_t *gaps = model_draw_gaps(model, seed);
        free(model->shifts);
        model->shifts = model_shifts(model, gaps);
        model->seed = seed;
    }
    return model->shifts;
}

/* Each first filler never moves, and so ends the span of all that lies before it. */
bool model_next_span(const struct model *model, struct model_span *span)
{
    size_t i = span->next, count = model->facts.block_count;
    if (i > count)
        return false;
    const struct block *block = i < count ? &model->blocks[i] : NULL;
    if (block && block->end != END_OFFSET) {
        *span =
            (struct model_span){(size_t)block->section_at + block->start, block->size, i, i + 1};
        return true;
    }
    size_t at = i ? (size_t)model->blocks[i - 1].section_at + model->blocks[i - 1].section_size : 0;
    size_t end = block ? (size_t)block->section_at + block->size : model->facts.base_size;
    *span = (struct model_span){at, end - at, 0, i + 1};
    return true;
}

struct writer {
    const struct model *model;
    const uint32_t *shifts;
    const struct moving_field *field; /* the next */
    int fd;
    uint8_t *part;
    size_t used;    /* of the part; a field at its end may make it a little too full */
    size_t written; /* before the part */
};

/* Writes the part if it is full, or if it is the @last. */
static bool flush(struct writer *writer, bool last)
{
    size_t used = writer->used, size = last ? used : PART_SIZE;
    if (used < size)
        return true;
    writer->written += size;
    writer->used -= size;
    bool ok = fd_write_all(writer->fd, writer->part, size);
    memmove(writer->part, writer->part + size, used - size);
    return ok;
}

static bool add_gap(struct writer *writer, size_t end)
{
    bool ok = true;
    while (ok && writer->written + writer->used < end) {
        size_t size = MIN(end - writer->written, PART_SIZE) - writer->used;
        memset(writer->part + writer->used, GAP_BYTE, size);
        writer->used += size;
        ok = flush(writer, false);
    }
    return ok;
}

static bool add_span(struct writer *writer, const struct model_span *span)
{
    const struct model *model = writer->model;
    const struct moving_field *field = writer->field,
                              *last = model->fields + model->facts.field_count;
    const uint32_t *shifts = writer->shifts, own = shifts[span->block];
    bool ok = true;
    for (size_t at = span->at, end = at + span->size; ok && at < end;) {
        size_t size = MIN(end - at, PART_SIZE - writer->used);
        uint8_t *to = writer->part + writer->used;
        memcpy(to, model->base + at, size);
        for (; field < last && field->at < at + size; field++) {
            uint32_t value;
            memcpy(&value, model->base + field->at, FIELD_SIZE);
            value += shifts[field->target] - (field->is_relative ? own : 0);
            memcpy(to + (field->at - at), &value, FIELD_SIZE);
            size = MAX(size, field->at - at + FIELD_SIZE);
        }
        at += size;
        writer->used += size;
        ok = flush(writer, false);
    }
    writer->field = field;
    return ok;
}

bool model_write(struct model *model, uint64_t seed, int fd)
{
    AUTO_FREE uint8_t *part = xrealloc(NULL, PART_SIZE + FIELD_SIZE, 1);
    struct writer writer = {model, shifts_for(model, seed), model->fields, fd, .part = part};
    for (struct model_span s = {0}; model_next_span(model, &s);)
        if (!add_gap(&writer, s.at + writer.shifts[s.block]) || !add_span(&writer, &s))
            return false;
    return flush(&writer, true);
}

bool model_compare(struct model *model, uint64_t seed, const char *made, const char *linked,
                   struct error *err)
{
    AUTO(mapped) ours = {0};
    AUTO(mapped) theirs = {0};
    if (!mapped_open(&ours, made, err) || !mapped_open(&theirs, linked, err))
        return false;
    if (ours.size != model->facts.base_size || theirs.size != ours.size)
        return error_set(err, "the linker's file has %zu bytes, not %zu", theirs.size, ours.size);
    const uint32_t *shifts = shifts_for(model, seed);
    for (struct model_span s = {0}; model_next_span(model, &s);) {
        size_t at = s.at + shifts[s.block];
        if (memcmp(ours.bytes + at, theirs.bytes + at, s.size) == 0)
            continue;
        while (ours.bytes[at] == theirs.bytes[at])
            at++;
        return error_set(err, "the linker's file differs at offset %#zx", at);
    }
    return true;
}

const struct block *model_find_scattered(const struct model *model, uint64_t address)
{
    /* Empty blocks share their address with the next, so this finds the last that has it. */
    size_t low = 0, high = model->facts.block_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(model->blocks[middle].default_address <= address ? &low : &high) = middle;
    }
    const struct block *block = &model->blocks[low];
    return block->default_address == address && block->is_scattered ? block : NULL;
}

uint64_t model_locate(struct model *model, uint64_t seed, const struct block *block)
{
    return block->section_address + block->start + block->function +
           shifts_for(model, seed)[block - model->blocks];
}

enum { PARTS = 4 };

/* The parts of a model's file, in their order. The checksum covers them all. */
struct stored_parts {
    const void *bytes[PARTS];
    size_t sizes[PARTS];
};

static struct stored_parts parts_of(const struct model *model)
{
    const struct model_facts *facts = &model->facts;
    return (struct stored_parts){{&facts->block_count, model->blocks, model->fields, model->base},
                                 {sizeof(*facts) - offsetof(struct model_facts, block_count),
                                  facts->block_count * sizeof(struct block),
                                  facts->field_count * sizeof(struct moving_field),
                                  facts->base_size}};
}

bool model_save(const struct model *model, const char *path, struct error *err)
{
    struct stored_parts parts = parts_of(model);
    struct model_facts start = {FORMAT, .checksum = 0};
    for (size_t i = 0; i < PARTS; i++)
        if (parts.sizes[i])
            start.checksum = crc32_z(start.checksum, parts.bytes[i], parts.sizes[i]);
    AUTO_CLOSE int fd = file_create_anew(path, 0644, err);
    if (fd < 0)
        return false;
    bool ok = fd_write_all(fd, &start, offsetof(struct model_facts, block_count));
    for (size_t i = 0; ok && i < PARTS; i++)
        ok = fd_write_all(fd, parts.bytes[i], parts.sizes[i]);
    return ok || error_errno(err, "cannot write %s", path);
}

bool model_load(struct model *model, const char *path, struct error *err)
{
    if (!mapped_open(&model->file, path, err))
        return false;
    const struct mapped *file = &model->file;
    const struct model_facts *facts = (const void *)file->bytes;
    size_t checked = offsetof(struct model_facts, block_count);
    if (file->size < sizeof(*facts) || memcmp(facts->format, FORMAT, sizeof(FORMAT)) != 0 ||
        facts->checksum != crc32_z(0, file->bytes + checked, file->size - checked)) {
        mapped_release(&model->file);
        return error_set(err, "%s is damaged", path);
    }
    model->facts = *facts;
    model->blocks = (const void *)(facts + 1);
    model->fields = (const void *)(model->blocks + facts->block_count);
    model->base = (const void *)(model->fields + facts->field_count);
    return true;
}

void model_release(struct model *model)
{
    mapped_release(&model->file);
    free(model->shifts);
    *model = (struct model){0};
}
