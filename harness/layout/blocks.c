#include "harness/layout/blocks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "harness/layout/effect.h"
#include "harness/layout/padding.h"
#include "harness/shim/link_map.h"
#include "harness/tool/command.h"

enum { FILLER_SIZE = 16, QUARTER = CACHE_LINE / 4 };

/* Linkers sort code by these beginnings of names, so a filler is named like its neighbour. */
static const char *const filler_names[] = {".text",     ".text.unlikely", ".text.exit",
                                           ".text.hot", ".text.startup",  ".text.split"};

static uint32_t filler_name_for(const char *section)
{
    for (uint32_t i = 1; i < COUNT_OF(filler_names); i++) {
        const char *rest = text_after(section, filler_names[i]);
        if (rest && (!*rest || *rest == '.'))
            return i;
    }
    return 0;
}

/* A section of code in some input of the link. */
struct input_section {
    uint64_t size, alignment;
    size_t number;   /* the linker's, if it can take a gap; otherwise NOT_INDEXED */
    size_t namesake; /* the next with the same file, member and name, or NOT_INDEXED */
    uint32_t filler_name;
    /* Once the map has placed it: */
    bool is_placed;
    uint64_t address;
    uint32_t output;
};

struct map_sections {
    const struct linker *linker;
    const char *folder;
    struct input_section *known;
    size_t known_count;
    struct index by_name;         /* the first of @known with each name */
    struct index files;           /* that have been read */
    struct index outputs;         /* the numbers of the output sections */
    struct input_section *placed; /* in the order of the map */
    size_t count;
    bool failed;
    struct error *err;
};

static void map_sections_release(struct map_sections *all)
{
    free(all->known);
    free(all->placed);
    index_release(&all->by_name);
    index_release(&all->files);
    index_release(&all->outputs);
}

/* @first is the linker's number for the first section, or NOT_INDEXED for a file of the system. */
static void add_file(struct map_sections *all, const char *path, const struct object_code *code,
                     size_t first)
{
    index_set(&all->files, path, 0);
    for (size_t i = code->count; i-- > 0;) {
        const struct code_section *section = &code->sections[i];
        AUTO_FREE char *key = section->member
                                  ? xasprintf("%s %s(%s)", section->name, path, section->member)
                                  : xasprintf("%s %s", section->name, path);
        size_t namesake = index_set(&all->by_name, key, all->known_count);
        *ARRAY_PUSH(all->known, all->known_count) = (struct input_section){
            section->size, section->alignment,
            first != NOT_INDEXED && section->is_text ? first + i : NOT_INDEXED, namesake,
            .filler_name = filler_name_for(section->name)};
    }
}

/* The system's static libraries get no gaps, but their alignments matter. They may be visible only
 * where the linker runs. */
static void read_system_file(struct map_sections *all, const char *input)
{
    const char *member = text_ends_with(input, ")") ? strrchr(input, '(') : NULL;
    AUTO_FREE char *path = xstrndup(input, member ? (size_t)(member - input) : strlen(input));
    if (index_set(&all->files, path, 0) != NOT_INDEXED)
        return;
    AUTO_FREE char *copy = path_join(all->folder, "library");
    AUTO(object_code) code = {0};
    struct error unreadable; /* the caller misses its sections */
    if (command_run(&(struct command){.argv = ARGV("cp", "--remove-destination", "--", path, copy),
                                      .dir = all->linker->link->cwd,
                                      .view = all->linker->view},
                    &unreadable) &&
        object_code_read(&code, copy, &unreadable))
        add_file(all, path, &code, NOT_INDEXED);
}

static void add_placement(void *context, const struct placement *placement)
{
    struct map_sections *all = context;
    uint64_t size = placement->range.end - placement->range.start;
    AUTO_FREE char *key = xasprintf("%s %s", placement->section, placement->input);
    if (index_get(&all->by_name, key) == NOT_INDEXED)
        read_system_file(all, placement->input);
    size_t i = index_get(&all->by_name, key);
    while (i != NOT_INDEXED && (all->known[i].is_placed || all->known[i].size != size))
        i = all->known[i].namesake;
    if (i == NOT_INDEXED) {
        if (size && !all->failed)
            error_format(all->err, "the linker's map names a section that no input has: %s", key);
        all->failed |= size > 0;
        return;
    }
    all->known[i].is_placed = true;
    all->known[i].address = placement->range.start;
    all->known[i].output = (uint32_t)index_get(&all->outputs, placement->output);
    *ARRAY_PUSH(all->placed, all->count) = all->known[i];
}

static bool read_map(struct map_sections *all, const char *map, const struct image *output)
{
    const struct linker *linker = all->linker;
    for (size_t i = 0; i < linker->input_count; i++)
        add_file(all, linker->inputs[i].path, &linker->inputs[i].code, linker->inputs[i].first);
    size_t number = 0;
    for (struct section s = {0}; image_next_section(output, &s);)
        if (section_has_functions(&s))
            index_set(&all->outputs, s.name, number++);
    link_map_read(map, output, add_placement, all);
    return !all->failed;
}

/* Puts the sections of one output section into blocks, in their order. */
struct cutter {
    struct block *blocks;
    size_t count;
    uint32_t modulus; /* every shift of the last block is a multiple of this */
    bool scatters;    /* a function that came next would be in each quarter equally often */
};

static void cut_section(struct cutter *cutter, const struct input_section *section)
{
    struct block *block = &cutter->blocks[cutter->count - 1];
    uint32_t alignment = (uint32_t)section->alignment, size = (uint32_t)section->size;
    uint32_t start = roundup(block->start + block->size, alignment);
    if (block->end != END_ALIGNMENT || alignment > cutter->modulus) {
        block = ARRAY_PUSH(cutter->blocks, cutter->count);
        *block = (struct block){section->address, .start = start, .alignment = alignment,
                                .section = section->output};
        cutter->modulus = MAX(cutter->modulus, alignment);
    }
    cutter->scatters &= alignment <= QUARTER;
    if (size && cutter->scatters) {
        block->default_address = section->address;
        block->function = start - block->start;
        block->is_scattered = true;
    }
    cutter->scatters &= !size;
    block->size = start + size - block->start;
    /* A gap is a multiple of the alignment, and less than a line. */
    if (section->number != NOT_INDEXED && alignment < CACHE_LINE) {
        block->end = END_GAP;
        block->step = cutter->modulus = alignment;
        block->source = (uint32_t)section->number;
        cutter->scatters = alignment <= QUARTER;
    }
}

static bool cut_output(struct cutter *cutter, const struct input_section *sections, size_t count,
                       struct error *err)
{
    const struct input_section *last = &sections[count - 1];
    *ARRAY_PUSH(cutter->blocks, cutter->count) = (struct block){sections->address,
                                                                .size = FILLER_SIZE,
                                                                .alignment = 1,
                                                                .section = sections->output,
                                                                .end = END_OFFSET,
                                                                .step = OFFSET_STEP,
                                                                .source = sections->filler_name};
    cutter->modulus = OFFSET_STEP;
    cutter->scatters = true;
    uint64_t end = sections->address;
    for (size_t i = 0; i < count; i++) {
        if (!powerof2(sections[i].alignment) ||
            sections[i].address != roundup(end, sections[i].alignment))
            return error_set(err, "the linker's map does not explain the code at %#llx",
                             (unsigned long long)end);
        end = sections[i].address + sections[i].size;
        cut_section(cutter, &sections[i]);
    }
    cutter->scatters = false;
    cut_section(cutter, &(struct input_section){FILLER_SIZE, 1, NOT_INDEXED, .address = end,
                                                .output = last->output});
    cutter->blocks[cutter->count - 1].end = END_SECTION;
    cutter->blocks[cutter->count - 1].source = last->filler_name;
    return true;
}

/* An output section without any of the package's functions stays as it is. */
static bool cut_all(struct cutter *cutter, const struct map_sections *all, struct error *err)
{
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        bool has_own = false;
        for (; end < all->count && all->placed[end].output == all->placed[first].output; end++)
            has_own |= all->placed[end].number != NOT_INDEXED;
        if (has_own && !cut_output(cutter, all->placed + first, end - first, err))
            return false;
    }
    return cutter->count || error_set(err, "the linker's map shows none of its functions");
}

/* Applies the rules of effect.h to where gaps, and then an offset, would move the functions. */
static bool judge_effect(struct model *plan, const struct map_sections *all, const char *output,
                         struct error *err)
{
    AUTO(addresses) plain = addresses_of_functions(output);
    AUTO(addresses) by_gaps = {xcalloc(plain.count, sizeof(uint64_t)), plain.count};
    AUTO(addresses) by_offset = {xcalloc(plain.count, sizeof(uint64_t)), plain.count};
    uint64_t gaps = 0, offset = 0;
    for (size_t i = 0, next = 0; i < plain.count; i++) {
        for (; next < all->count && all->placed[next].address <= plain.items[i]; next++) {
            const struct input_section *section = &all->placed[next];
            gaps += next && section[-1].number != NOT_INDEXED;
            if (!next || section[-1].output != section->output)
                offset = PAGE / 2;
            offset = roundup(offset, section->alignment);
        }
        by_gaps.items[i] = plain.items[i] + gaps;
        by_offset.items[i] = plain.items[i] + offset;
    }
    const struct link *link = all->linker->link;
    plan->facts.offset_share = effect_offset_share(&(struct effect){link, &plain, &by_offset});
    return effect_check_gaps(&(struct effect){link, &plain, &by_gaps}, err);
}

bool blocks_find(struct model *plan, struct block **blocks, const struct linker *linker,
                 const char *folder, struct error *err)
{
    AUTO_FREE char *map = path_join(folder, "map");
    AUTO_FREE char *output = path_join(folder, LINKER_OUTPUT);
    AUTO(link_request) request = {.folder = folder};
    STRLIST_ADD(&request.last, "-Map", map, "--no-demangle");
    AUTO(image) image = IMAGE_INIT;
    AUTO(map_sections) all = {linker, folder, .err = err};
    struct cutter cutter = {0};
    bool ok = linker_run(linker, &request, err) && image_open(&image, output, err) &&
              read_map(&all, map, &image) && cut_all(&cutter, &all, err) &&
              judge_effect(plan, &all, output, err);
    plan->blocks = *blocks = cutter.blocks;
    plan->facts.block_count = cutter.count;
    AUTO_FREE char *hash = ok ? image_code_hash(&image) : xstrdup("");
    snprintf(plan->facts.code_sha256, sizeof(plan->facts.code_sha256), "%s", hash);
    return ok;
}

/* Adds the arguments that link a filler of @size bytes for @block. */
static bool add_filler(struct link_request *request, const struct block *block, uint32_t size,
                       struct error *err)
{
    bool is_first = block->end == END_OFFSET;
    AUTO_FREE char *symbol = xasprintf("__fpab_%s_%u", is_first ? "first" : "last", block->section);
    AUTO_FREE char *path = xasprintf("%s/%s.o", request->folder, symbol);
    AUTO_FREE char *name = xasprintf("%s.%s", filler_names[block->source], symbol);
    STRLIST_ADD(is_first ? &request->first : &request->last, "-u", symbol, path);
    return padding_make_filler(path, name, symbol, size, is_first ? PAGE : 1, err);
}

bool blocks_link(const struct model *plan, const uint32_t *gaps, const struct linker *linker,
                 const char *folder, double *seconds, struct error *err)
{
    AUTO_FREE uint32_t *shifts = model_shifts(plan, gaps);
    AUTO_FREE uint32_t *by_section = xcalloc(linker->section_count, sizeof(*by_section));
    AUTO(link_request) request = {folder, .gaps = by_section};
    bool ok = dir_create(folder, err);
    for (size_t i = 0; ok && i < plan->facts.block_count; i++) {
        const struct block *block = &plan->blocks[i];
        uint32_t rest = block->section_size - (block->start + shifts[i] + block->size);
        if (block->end == END_OFFSET || block->end == END_SECTION)
            ok = add_filler(&request, block,
                            FILLER_SIZE + (block->end == END_OFFSET ? gaps[i] : rest), err);
        else if (block->end == END_GAP && block->source >= linker->section_count)
            ok = error_set(err, "its objects have changed since it was learned");
        else if (block->end == END_GAP)
            by_section[block->source] = gaps[i];
    }
    ok = ok && linker_run(linker, &request, err);
    *seconds = request.seconds;
    return ok;
}
