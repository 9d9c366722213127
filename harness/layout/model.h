/* What was learned about one link: enough to write any of its layouts without the linker.
 *
 * The model holds one linked file, the base, and cuts its code into blocks. A block is a run of
 * input sections that always move together, and most blocks are one function. Each output section
 * of code starts with a filler that holds the offset, and ends with one that takes up what the gaps
 * leave. So it has the same size in every layout, and nothing else in the file moves. It fills
 * whole pages, so that the data after it lies alike on all sides, however long their code is.
 *
 * On x86-64, all else that a layout changes is fields of 32 bits. A field changes by the shift of
 * the block that it refers to, less that of the block it lies in if it is relative. So a layout is
 * a copy of each block to its new place, and one addition for each field. */
#pragma once

#include "harness/layout/mapped.h"

enum { PROBES = 2 };

/* What follows a block. */
enum block_end {
    END_ALIGNMENT, /* only the padding that aligns the next block */
    END_GAP,       /* a gap of less than a cache line */
    END_OFFSET,    /* the block is the first filler, and the offset follows it */
    END_SECTION,   /* the block ends in the last filler, which grows to the section's end */
};

/* The blocks of a model are in the order of their addresses. */
struct block {
    uint64_t default_address; /* of its first function in the default link */
    uint64_t section_address; /* of its output section in the base */
    uint32_t start, size;     /* in the base, from the start of its output section */
    uint32_t alignment;       /* of its start */
    uint32_t function;        /* how far its first function lies from its start */
    uint32_t section;         /* its output section, counting those that hold functions */
    uint32_t section_at;      /* the offset of that in the file */
    uint32_t section_size;
    uint32_t end;  /* an enum block_end */
    uint32_t step; /* what follows it is a multiple of this */
    /* With END_GAP, the linker's number for the section that holds the gap. With a filler, the
     * number of its name. */
    uint32_t source;
    uint32_t is_scattered;       /* its first function is in each quarter of a line equally often */
    uint32_t probe_gaps[PROBES]; /* what follows it in the links that reveal the fields */
};

/* The fields of a model are in the order of their offsets. */
struct moving_field {
    uint32_t at;          /* its offset in the base */
    uint32_t target : 31; /* a block; the first block stands for all that never moves */
    uint32_t is_relative : 1;
};

/* The start of a model's file. The blocks, the fields and the base follow. */
struct model_facts {
    char format[16];
    uint64_t checksum; /* of all that follows it */
    uint64_t block_count, field_count, base_size;
    double offset_share;  /* of the functions that the offset moves */
    char code_sha256[72]; /* of a link without gaps or fillers */
};

/* Zero-initialised is empty. A plan is a model that has no fields and no base yet. */
struct model {
    struct model_facts facts;
    const struct block *blocks;
    const struct moving_field *fields;
    const uint8_t *base;
    struct mapped file; /* holds those three, if the model was loaded */
    uint32_t *shifts;   /* of the blocks in the layout that was last asked for, or NULL */
    uint64_t seed;      /* of that layout */
};

/* Returns how far the @block lies from its place in the base, if what comes before it in its output
 * section ends at @after. */
static inline uint32_t block_shift(const struct block *block, uint32_t after)
{
    return ((after + block->alignment - 1) & ~(block->alignment - 1)) - block->start;
}

/* Returns the gaps after the blocks in the layout that @seed chooses. The caller frees them. */
uint32_t *model_draw_gaps(const struct model *model, uint64_t seed);
/* Returns the shift of each block under these @gaps. The caller frees them. */
uint32_t *model_shifts(const struct model *model, const uint32_t *gaps);

/* A part of the file that is the same in all layouts, but for its fields. */
struct model_span {
    size_t at, size; /* in the base */
    size_t block;    /* that it is, or the first block if it lies outside the moving code */
    size_t next;     /* for model_next_span() */
};

/* Steps through all of the file but its gaps: `for (struct model_span s = {0}; model_next_span(m,
 * &s);)`
 */
bool model_next_span(const struct model *model, struct model_span *span);

/* Writes the layout that @seed chooses to @fd. If it fails, errno tells why. */
bool model_write(struct model *model, uint64_t seed, int fd);
/* Fails unless the file @made equals the file @linked outside the gaps of the layout of @seed. */
bool model_compare(struct model *model, uint64_t seed, const char *made, const char *linked,
                   struct error *err);
/* Returns the block that starts with the function at @address in the default link, if layouts put
 * that function in each quarter of a cache line with equal chance. Otherwise returns NULL. */
const struct block *model_find_scattered(const struct model *model, uint64_t address);
/* Returns the address of the first function of @block in the layout of @seed. */
uint64_t model_locate(struct model *model, uint64_t seed, const struct block *block);

/* Makes a new file at @path. If that is cut short, as by a crash, the file does not load. */
bool model_save(const struct model *model, const char *path, struct error *err);
/* Fills the empty @model. Fails if the file is missing, damaged or of another format. */
bool model_load(struct model *model, const char *path, struct error *err);
void model_release(struct model *model);
