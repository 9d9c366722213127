#include "harness/layout/fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/rng.h"
#include "harness/layout/linker.h"

enum { FIELD_SIZE = sizeof(uint32_t), NO_BLOCK = INT32_MAX };

/* A block's shifts in the two probes, as one number. What never moves has the signature 0. */
static uint64_t signature_of(const uint32_t shifts[PROBES])
{
    return (uint64_t)shifts[0] << 32 | shifts[1];
}

/* A hash table from signatures to blocks. */
struct signatures {
    struct slot {
        uint64_t signature; /* 0 in a free slot */
        uint32_t block;
    } * slots;
    size_t mask;
};

static struct signatures signatures_for(size_t count)
{
    size_t size = 4;
    while (size < 2 * count)
        size *= 2;
    return (struct signatures){xcalloc(size, sizeof(struct slot)), size - 1};
}

static void signatures_release(struct signatures *table)
{
    free(table->slots);
}

/* Returns the slot that holds the @signature, or else the one that would. */
static struct slot *slot_for(const struct signatures *table, uint64_t signature)
{
    size_t i = (size_t)rng_next(&(struct rng){signature}) & table->mask;
    while (table->slots[i].signature && table->slots[i].signature != signature)
        i = (i + 1) & table->mask;
    return &table->slots[i];
}

static uint32_t block_with(const struct signatures *table, uint64_t signature)
{
    const struct slot *slot = slot_for(table, signature);
    return !signature ? 0 : slot->signature ? slot->block : NO_BLOCK;
}

/* Each block in a run is more strictly aligned than the last. */
enum { LONGEST_RUN = 33, ATTEMPTS = 200, LONGEST_PROBE_GAP = 1 << 22 };

/* The blocks that follow one gap, up to the next gap, as the probes place them. */
struct run {
    size_t count;
    uint32_t shifts[LONGEST_RUN][PROBES];
};

/* Places the run that follows @block, which has these @shifts. Returns whether the run's signatures
 * differ from each other, and from those that are @taken. */
static bool place_run(struct run *run, const struct block *block, const uint32_t shifts[PROBES],
                      const struct signatures *taken)
{
    run->count = 0;
    do {
        uint32_t *next = run->shifts[run->count];
        for (size_t p = 0; p < PROBES; p++)
            next[p] = block_shift(block + 1,
                                  block->start + shifts[p] + block->size + block->probe_gaps[p]);
        if (block_with(taken, signature_of(next)) != NO_BLOCK)
            return false;
        for (size_t i = 0; i < run->count; i++)
            if (signature_of(run->shifts[i]) == signature_of(next))
                return false;
        shifts = next;
        run->count++;
    } while ((++block)->end == END_ALIGNMENT);
    return true;
}

/* Tries ever wider gaps after @block, since the alignment of the next may swallow a narrow one. */
static bool choose_gaps(struct run *run, struct block *block, const uint32_t shifts[PROBES],
                        const struct signatures *taken, struct rng *rng)
{
    uint32_t bound = CACHE_LINE;
    for (unsigned attempt = 1; attempt <= ATTEMPTS; attempt++) {
        for (size_t p = 0; p < PROBES; p++)
            block->probe_gaps[p] = (uint32_t)rng_below(rng, bound) & ~(block->step - 1);
        /* With unequal offsets, no small shift times 256 looks like a large one. */
        block->probe_gaps[1] += block->end == END_OFFSET ? PAGE : 0;
        if (place_run(run, block, shifts, taken))
            return true;
        bound = MIN(attempt % 8 ? bound : 2 * bound, LONGEST_PROBE_GAP);
    }
    return false;
}

uint32_t *fields_probe_gaps(const struct model *plan, size_t probe)
{
    uint32_t *gaps = xcalloc(plan->facts.block_count, sizeof(*gaps));
    for (size_t i = 0; i < plan->facts.block_count; i++)
        gaps[i] = plan->blocks[i].probe_gaps[probe];
    return gaps;
}

/* No block lies further on in any layout than where all gaps are as wide as they can be. */
static void size_sections(struct block *blocks, size_t count)
{
    const struct model plan = {.facts.block_count = count, .blocks = blocks};
    for (size_t p = 0; p <= PROBES; p++) {
        AUTO_FREE uint32_t *gaps = fields_probe_gaps(&plan, p % PROBES);
        for (size_t i = 0; p == PROBES && i < count; i++)
            gaps[i] = blocks[i].end == END_GAP      ? CACHE_LINE - blocks[i].step
                      : blocks[i].end == END_OFFSET ? PAGE - blocks[i].step
                                                    : 0;
        AUTO_FREE uint32_t *shifts = model_shifts(&plan, gaps);
        uint32_t size = 0;
        for (size_t i = count; i-- > 0;) {
            if (blocks[i].end == END_SECTION)
                size = roundup(blocks[i].start + shifts[i] + blocks[i].size, (uint32_t)PAGE);
            blocks[i].section_size = MAX(blocks[i].section_size, size);
        }
    }
}

bool fields_plan_probes(struct block *blocks, size_t count, struct error *err)
{
    AUTO(signatures) taken = signatures_for(count);
    struct rng rng = {0};
    uint32_t shifts[PROBES] = {0};
    for (size_t i = 0; i < count;) {
        struct run run;
        if (blocks[i].end == END_SECTION) {
            memset(shifts, 0, sizeof(shifts));
            i++;
            continue;
        }
        if (!choose_gaps(&run, &blocks[i], shifts, &taken, &rng))
            return error_set(err, "no gaps tell all of its sections apart");
        for (size_t j = 0; j < run.count; j++) {
            uint64_t signature = signature_of(run.shifts[j]);
            *slot_for(&taken, signature) = (struct slot){signature, (uint32_t)++i};
            memcpy(shifts, run.shifts[j], sizeof(shifts));
        }
    }
    size_sections(blocks, count);
    return true;
}

struct finder {
    struct model model; /* borrows the members below */
    struct block *blocks;
    struct moving_field *fields;
    size_t field_count;
    struct mapped base, probes[PROBES];
    uint32_t *shifts[PROBES];
    struct signatures signatures;
    bool is_fixed; /* the file is loaded at a fixed address, so its code may hold addresses */
};

static void finder_release(struct finder *finder)
{
    free(finder->blocks);
    free(finder->fields);
    mapped_release(&finder->base);
    for (size_t p = 0; p < PROBES; p++) {
        mapped_release(&finder->probes[p]);
        free(finder->shifts[p]);
    }
    signatures_release(&finder->signatures);
}

static uint32_t read_field(const struct mapped *file, size_t at)
{
    uint32_t value;
    memcpy(&value, file->bytes + at, sizeof(value));
    return value;
}

/* Other bytes can by chance change as a field would. The field's value then decides. */
enum fit { FIT_NONE, FIT_CHANGES, FIT_LIKELY, FIT_EXACT };

static enum fit fit_of(const struct finder *finder, const struct model_span *span,
                       struct moving_field field)
{
    if (!span->block)
        return field.at % FIELD_SIZE ? FIT_CHANGES : FIT_LIKELY;
    if (!field.target)
        return FIT_LIKELY;
    const struct block *own = &finder->blocks[span->block], *target = &finder->blocks[field.target];
    /* A relative field counts from the end of its instruction, or from a table in its block. */
    uint64_t from = field.is_relative ? own->section_address + own->start : 0;
    uint64_t next = field.is_relative ? field.at + FIELD_SIZE - span->at : 0;
    int64_t distance = (int32_t)(read_field(&finder->base, field.at) + from -
                                 (target->section_address + target->start));
    if (distance + (int64_t)next == target->function)
        return FIT_EXACT;
    return distance <= target->size && distance + (field.is_relative ? own->size : 0) >= 0
               ? FIT_LIKELY
               : FIT_CHANGES;
}

/* Adds the field that holds the changed byte at @at, and starts at @earliest or later. The true
 * field is always among those that are tried, so this fails unless one of them fits best. */
static bool add_field(struct finder *finder, const struct model_span *span, size_t earliest,
                      size_t at)
{
    struct moving_field best = {0};
    enum fit best_fit = FIT_NONE;
    bool is_tied = false;
    for (size_t start = at - MIN(at - earliest, FIELD_SIZE - 1);
         start <= at && start + FIELD_SIZE <= span->at + span->size; start++)
        for (unsigned relative = span->block && !finder->is_fixed; relative <= (span->block > 0);
             relative++) {
            uint32_t shifts[PROBES];
            for (size_t p = 0; p < PROBES; p++) {
                uint32_t own = finder->shifts[p][span->block];
                shifts[p] = read_field(&finder->probes[p], start + own) -
                            read_field(&finder->base, start) + (relative ? own : 0);
            }
            uint32_t target = block_with(&finder->signatures, signature_of(shifts));
            struct moving_field field = {(uint32_t)start, target & NO_BLOCK, relative & 1};
            enum fit fit = target == NO_BLOCK ? FIT_NONE : fit_of(finder, span, field);
            is_tied = fit == best_fit || (is_tied && fit < best_fit);
            if (fit > best_fit) {
                best = field;
                best_fit = fit;
            }
        }
    *ARRAY_PUSH(finder->fields, finder->field_count) = best;
    return best_fit != FIT_NONE && !is_tied;
}

static bool search_span(struct finder *finder, const struct model_span *span, struct error *err)
{
    const uint8_t *base = finder->base.bytes,
                  *first = finder->probes[0].bytes + finder->shifts[0][span->block],
                  *second = finder->probes[1].bytes + finder->shifts[1][span->block];
    for (size_t at = span->at, earliest = at, end = at + span->size; at < end;) {
        if (base[at] == first[at] && base[at] == second[at])
            at++;
        else if (add_field(finder, span, earliest, at))
            earliest = at = finder->fields[finder->field_count - 1].at + FIELD_SIZE;
        else
            return error_set(
                err, "gaps change the byte at offset %#zx in a way that is not understood", at);
    }
    return true;
}

/* Tells the blocks where their output sections lie in the base at @path. */
static bool find_sections(struct finder *finder, const char *path, struct error *err)
{
    AUTO(image) image = IMAGE_INIT;
    if (!image_open(&image, path, err))
        return false;
    finder->is_fixed = image.header.e_type == ET_EXEC;
    size_t i = 0, count = finder->model.facts.block_count, number = 0;
    uint64_t last_end = 0;
    for (struct section s = {0}; image_next_section(&image, &s);) {
        if (!section_has_functions(&s))
            continue;
        uint64_t end = s.header.sh_offset + s.header.sh_size;
        bool fits = s.header.sh_offset >= last_end && end <= finder->base.size;
        for (; fits && i < count && finder->blocks[i].section == number &&
               finder->blocks[i].section_size == s.header.sh_size;
             i++) {
            finder->blocks[i].section_at = (uint32_t)s.header.sh_offset;
            finder->blocks[i].section_address = s.header.sh_addr;
        }
        last_end = end;
        number++;
    }
    return i == count || error_set(err, "the linker did not leave the room that it was asked for");
}

bool fields_find(const struct model *plan, char *const *links, const char *path, struct error *err)
{
    size_t count = plan->facts.block_count;
    AUTO(finder)
    finder = {{.facts = plan->facts},
              xcalloc(count, sizeof(struct block)),
              .signatures = signatures_for(count)};
    struct model *model = &finder.model;
    model->blocks = memcpy(finder.blocks, plan->blocks, count * sizeof(struct block));
    if (!mapped_open(&finder.base, links[0], err) || !find_sections(&finder, links[0], err))
        return false;
    if (finder.base.size > INT32_MAX)
        return error_set(err, "it is larger than 2 GiB");
    model->base = finder.base.bytes;
    model->facts.base_size = finder.base.size;
    for (size_t p = 0; p < PROBES; p++) {
        AUTO_FREE uint32_t *gaps = fields_probe_gaps(plan, p);
        finder.shifts[p] = model_shifts(plan, gaps);
        if (!mapped_open(&finder.probes[p], links[1 + p], err))
            return false;
        if (finder.probes[p].size != finder.base.size)
            return error_set(err, "gaps change the size of the file");
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t signature = signature_of((uint32_t[]){finder.shifts[0][i], finder.shifts[1][i]});
        *slot_for(&finder.signatures, signature) = (struct slot){signature, (uint32_t)i};
    }
    for (struct model_span s = {0}; model_next_span(model, &s);)
        if (!search_span(&finder, &s, err))
            return false;
    model->fields = finder.fields;
    model->facts.field_count = finder.field_count;
    return model_save(model, path, err);
}
