#include "harness/layout/relink.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "harness/files/tree.h"
#include "harness/layout/mapped.h"

/* This gap shows after every function, and in full after those aligned to at most 16 bytes. */
enum { TEST_GAP = CACHE_LINE + 16 };

#define STARTS "starts"

/* An offset that moves this share of the functions is not worth improving on. */
static const double good_offset_share = 0.9;

static char *file_of(const struct relink *relink, size_t draw, const char *name)
{
    return xasprintf("%s/%zu/%s", relink->folder, draw, name);
}

char *relink_output(const struct relink *relink, size_t draw)
{
    return file_of(relink, draw, LINKER_OUTPUT);
}

/* The gaps and the offset of one link. */
struct spacing {
    size_t draw;
    struct rng *rng; /* if NULL, every section gets the @gap */
    uint64_t gap;
    uint64_t offset;
};

/* Returns the gap for each section. The first section, of the start-up code, also gets @offset. */
static uint32_t *choose_gaps(const struct linker *linker, const struct spacing *spacing,
                             uint64_t offset)
{
    uint32_t *gaps = xcalloc(linker->section_count, sizeof(*gaps));
    for (size_t i = 0; i < linker->input_count; i++)
        for (size_t j = 0; j < linker->inputs[i].code.count; j++) {
            const struct code_section *section = &linker->inputs[i].code.sections[j];
            if (!section->is_text)
                continue;
            uint64_t steps = spacing->rng ? rng_below(spacing->rng, CACHE_LINE) / section->alignment
                             : spacing->gap ? MAX(spacing->gap / section->alignment, 1)
                                            : 0;
            gaps[linker->inputs[i].first + j] = (uint32_t)(steps * section->alignment + offset);
            offset = 0;
        }
    return gaps;
}

/* Sets the empty *@functions to those of the linked file. */
static bool link_with(struct addresses *functions, const struct relink *relink,
                      const struct spacing *spacing, struct error *err)
{
    AUTO_FREE char *folder = file_of(relink, spacing->draw, ".");
    AUTO_FREE uint32_t *gaps = choose_gaps(
        &relink->linker, spacing, relink->offset_method == OFFSET_BY_GAP ? spacing->offset : 0);
    AUTO(link_request) request = {folder, .gaps = gaps};
    if (relink->offset_method == OFFSET_BY_SCRIPT) {
        AUTO_FREE char *path = path_join(folder, "lead.ld");
        AUTO_FREE char *script =
            xasprintf("SECTIONS { .lead : { BYTE(0) . += %u; } } INSERT BEFORE .text;\n",
                      (unsigned)spacing->offset);
        unlink(path);
        if (!dir_create(folder, err) || !file_write(path, script, err))
            return false;
        STRLIST_ADD(&request.last, "-T", path);
    }
    if (!linker_run(&relink->linker, &request, err))
        return false;
    AUTO_FREE char *output = relink_output(relink, spacing->draw);
    *functions = addresses_of_functions(output);
    return true;
}

/* gold and mold read no such script, a package's own script may leave no place for ours, and code
 * that is aligned to a page takes up any offset before it. */
static void choose_offset_method(struct relink *relink)
{
    enum offset_method best = OFFSET_NONE;
    for (relink->offset_method = OFFSET_BY_SCRIPT;
         relink->offset_method <= OFFSET_BY_GAP && relink->offset_share < good_offset_share;
         relink->offset_method++) {
        AUTO(addresses) moved = {0};
        struct error refused;
        if (!link_with(&moved, relink, &(struct spacing){.offset = PAGE / 2}, &refused))
            continue;
        double share =
            effect_offset_share(&(struct effect){relink->linker.link, &relink->functions, &moved});
        if (share > relink->offset_share) {
            best = relink->offset_method;
            relink->offset_share = share;
        }
    }
    relink->offset_method = best;
}

bool relink_prepare(struct relink *relink, struct error *err)
{
    AUTO_FREE char *output = relink_output(relink, 0);
    AUTO(image) image = IMAGE_INIT;
    if (!tree_reset(relink->folder, err) || !linker_open(&relink->linker, relink->folder, err) ||
        !link_with(&relink->functions, relink, &(struct spacing){0}, err) ||
        !image_open(&image, output, err))
        return false;
    relink->code_sha256 = image_code_hash(&image);
    AUTO(addresses) padded = {0};
    const struct effect effect = {relink->linker.link, &relink->functions, &padded};
    if (!link_with(&padded, relink, &(struct spacing){.gap = TEST_GAP}, err) ||
        !effect_check_gaps(&effect, err))
        return false;
    relink->follows_gap = xcalloc(padded.count, sizeof(*relink->follows_gap));
    for (size_t i = 1; i < padded.count; i++)
        relink->follows_gap[i] =
            effect_shift(&effect, i) - effect_shift(&effect, i - 1) == TEST_GAP;
    choose_offset_method(relink);
    return true;
}

void relink_release(struct relink *relink)
{
    linker_release(&relink->linker);
    free(relink->code_sha256);
    free(relink->follows_gap);
    addresses_release(&relink->functions);
}

bool relink_draw(const struct relink *relink, size_t draw, uint64_t seed, struct error *err)
{
    struct rng rng = {seed};
    uint64_t offset = rng_below(&rng, PAGE / OFFSET_STEP) * OFFSET_STEP;
    AUTO(addresses) starts = {0};
    if (!link_with(&starts, relink, &(struct spacing){draw, &rng, .offset = offset}, err))
        return false;
    /* The addresses go into a file, because relink_locate() runs in another process. */
    AUTO_FREE char *list = file_of(relink, draw, STARTS);
    AUTO_CLOSE int fd = file_create_anew(list, 0600, err);
    return fd >= 0 && (fd_write_all(fd, starts.items, starts.count * sizeof(*starts.items)) ||
                       error_errno(err, "cannot write %s", list));
}

bool relink_locate(const struct relink *relink, bool drawn, size_t draw, uint64_t *address)
{
    size_t i = 0, count = relink->functions.count, size = sizeof(*address);
    while (i < count && !(relink->follows_gap[i] && relink->functions.items[i] == *address))
        i++;
    if (i == count || !drawn)
        return i < count;
    AUTO_FREE char *list = file_of(relink, draw, STARTS);
    AUTO_CLOSE int fd = open(list, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fd_size(fd) == count * size &&
           pread(fd, address, size, (off_t)(i * size)) == (ssize_t)size;
}
