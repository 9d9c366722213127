#include "harness/layout/relink.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/inspect/object_code.h"
#include "harness/inspect/symbols.h"
#include "harness/tool/command.h"

/* A gap puts the next function anywhere in a cache line. An offset before the first function puts
 * all of them anywhere in a page. */
enum { CACHE_LINE = 64, PAGE = 4096, OFFSET_STEP = 16 };
/* This gap shows after every function, and in full after those aligned to at most 16 bytes. */
enum { TEST_GAP = CACHE_LINE + 16 };

#define OUTPUT "output"
#define STARTS "starts"

/* A layout must move this share of the functions. Others may share a section, or name one. */
static const double min_share = 0.9;
/* Less will do after ld -r, which joins sections of one name and hides which code is assembly. */
static const double min_joined_share = 0.5;

static void addresses_release(struct addresses *addresses)
{
    free(addresses->items);
}

/* Returns the rising addresses of the functions in the linked file at @path. An unreadable file has
 * none, which fails every check below. */
static struct addresses read_functions(const char *path)
{
    struct addresses starts = {0};
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable;
    if (!image_open(&image, path, &unreadable))
        return starts;
    AUTO(unwind) unwind = {0};
    AUTO(symbols) symbols = {.debug = IMAGE_INIT};
    unwind_init(&unwind, &image);
    symbols_init(&symbols, &image, &unwind);
    for (struct section s = {0}; image_next_section(&image, &s);)
        for (size_t i = 0, count = section_has_functions(&s) ? symbols.count : 0; i < count; i++)
            if (symbols.items[i].range.start - s.header.sh_addr < s.header.sh_size)
                *ARRAY_PUSH(starts.items, starts.count) = symbols.items[i].range.start;
    return starts;
}

/* How far the function number @index lies from its place in the default link. */
static int64_t shift_of(const struct relink *relink, const struct addresses *moved, size_t index)
{
    return (int64_t)(moved->items[index] - relink->functions.items[index]);
}

enum effect { EFFECT_GAP_FOLLOWS, EFFECT_MOVES_IN_PAGE };

/* Returns the share of the rebuilt functions that show the @effect at the addresses @moved. This
 * has to be checked, since linkers drop parts of a layout in silence. */
static double share_with(const struct relink *relink, const struct addresses *moved,
                         enum effect effect)
{
    if (!moved->count || moved->count != relink->functions.count)
        return 0;
    size_t rebuilt = 0, changed = 0;
    for (size_t i = 0; i < moved->count - (effect == EFFECT_GAP_FOLLOWS); i++) {
        const char *input;
        if (provenance_at(&relink->link->pieces, relink->functions.items[i], &input) !=
            MADE_REBUILT)
            continue;
        int64_t shift = shift_of(relink, moved, i);
        rebuilt++;
        changed += effect == EFFECT_GAP_FOLLOWS ? shift_of(relink, moved, i + 1) > shift
                                                : shift % PAGE != 0;
    }
    return rebuilt ? (double)changed / (double)rebuilt : 1;
}

static bool copy_thin_archive(const char *from, const char *to, struct error *err)
{
    AUTO_FREE char *listing = NULL;
    if (!command_run(&(struct command){.argv = ARGV("ar", "t", from), .output = &listing}, err))
        return false;
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "ar", "qcs", to);
    strlist_split(&argv, listing, "\n");
    return command_run(&(struct command){.argv = (const char *const *)argv.items}, err);
}

static char *file_of(const struct relink *relink, size_t draw, const char *name)
{
    return xasprintf("%s/%zu/%s", relink->folder, draw, name);
}

static bool add_input(struct relink *relink, const char *original, struct error *err)
{
    char *name = xasprintf("%zu/%s", relink->input_count, path_base(original));
    struct padded_input *input = ARRAY_PUSH(relink->inputs, relink->input_count);
    input->path = name;
    AUTO_FREE char *path = file_of(relink, 0, name);
    AUTO_FREE char *folder = path_dir(path);
    for (size_t i = 0; i < relink->argv.count; i++)
        if (text_equal(relink->argv.items[i], original))
            string_replace(&relink->argv.items[i], xstrdup(path));
    if (!dir_create(folder, err) ||
        !(file_has_magic(original, "!<thin>") ? copy_thin_archive(original, path, err)
                                              : file_copy(original, path, err)) ||
        !object_code_read(&input->code, path, err))
        return false;
    return !input->code.has_ir || relink->link->lto ||
           error_set(err, "the objects of its link-time optimisation could not be kept");
}

/* The gaps and the offset of one link. */
struct spacing {
    size_t draw;
    struct rng *rng; /* if NULL, every section gets the @gap */
    uint64_t gap;
    uint64_t offset;
};

/* The first section gets the @offset too. */
static bool pad_input(const char *path, const struct object_code *code,
                      const struct spacing *spacing, uint64_t offset, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    off_t length = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char *bytes = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return error_errno(err, "cannot change %s", path);
    for (size_t i = 0; i < code->count; i++) {
        const struct code_section *section = &code->sections[i];
        uint64_t steps = spacing->rng   ? rng_below(spacing->rng, CACHE_LINE) / section->alignment
                         : spacing->gap ? MAX(spacing->gap / section->alignment, 1)
                                        : 0;
        uint64_t own = steps * section->alignment + (i ? 0 : offset);
        uint64_t size = section->size + (own <= section->spare ? own : 0);
        memcpy(bytes + section->size_field, &size, sizeof(size));
    }
    munmap(bytes, (size_t)length);
    return true;
}

static bool run_linker(const struct relink *relink, size_t draw, uint64_t offset, struct error *err)
{
    AUTO_FREE char *first = xasprintf("%s/0", relink->folder);
    AUTO_FREE char *output = file_of(relink, draw, OUTPUT);
    AUTO(strlist) argv = {0};
    for (size_t i = 0; i < relink->argv.count; i++) {
        const char *word = relink->argv.items[i], *input = path_below(word, first);
        strlist_take(&argv, input ? file_of(relink, draw, input) : xstrdup(word));
    }
    STRLIST_ADD(&argv, "-o", output);
    if (relink->offset_method == OFFSET_BY_SCRIPT) {
        AUTO_FREE char *path = file_of(relink, draw, "lead.ld");
        AUTO_FREE char *script = xasprintf(
            "SECTIONS { .lead : { BYTE(0) . += %" PRIu64 "; } } INSERT BEFORE .text;\n", offset);
        if (!file_write(path, script, err))
            return false;
        STRLIST_ADD(&argv, "-T", path);
    }
    unlink(output);
    return dir_create(relink->link->cwd, err) &&
           command_run(&(struct command){.argv = (const char *const *)argv.items,
                                         .dir = relink->link->cwd,
                                         .view = relink->view},
                       err);
}

static bool link_with(const struct relink *relink, const struct spacing *spacing, struct error *err)
{
    uint64_t first_gap = relink->offset_method == OFFSET_BY_GAP ? spacing->offset : 0;
    for (size_t i = 0; i < relink->input_count; i++) {
        AUTO_FREE char *path = file_of(relink, spacing->draw, relink->inputs[i].path);
        if (!relink->inputs[i].code.count)
            continue;
        if (!pad_input(path, &relink->inputs[i].code, spacing, first_gap, err))
            return false;
        first_gap = 0;
    }
    return run_linker(relink, spacing->draw, spacing->offset, err);
}

/* The first object with code, which is the start-up code's, grows by a page to hold the offset. */
static bool make_room_for_offset(const struct relink *relink, struct error *err)
{
    size_t first = 0;
    while (!relink->inputs[first].code.count)
        first++;
    const struct padded_input *input = &relink->inputs[first];
    AUTO_FREE char *path = file_of(relink, 0, input->path);
    struct stat info;
    if (!file_has_magic(path, ELF_MAGIC))
        return true;
    input->code.sections[0].spare += PAGE;
    return (stat(path, &info) == 0 && truncate(path, info.st_size + PAGE) == 0) ||
           error_errno(err, "cannot change %s", path);
}

/* mold reads no such script, a package's own script may leave no place for ours, and code that is
 * aligned to a page takes up any offset before it. */
static bool choose_offset_method(struct relink *relink, struct error *err)
{
    AUTO_FREE char *output = file_of(relink, 0, OUTPUT);
    enum offset_method best = OFFSET_NONE;
    for (relink->offset_method = OFFSET_BY_SCRIPT;
         relink->offset_method <= OFFSET_BY_GAP && relink->offset_share < min_share;
         relink->offset_method++) {
        if (relink->offset_method == OFFSET_BY_GAP && !make_room_for_offset(relink, err))
            return false;
        if (!link_with(relink, &(struct spacing){.offset = PAGE / 2}, err))
            continue;
        AUTO(addresses) moved = read_functions(output);
        double share = share_with(relink, &moved, EFFECT_MOVES_IN_PAGE);
        if (share > relink->offset_share) {
            best = relink->offset_method;
            relink->offset_share = share;
        }
    }
    relink->offset_method = best;
    return true;
}

static void note_joined(void *context, const char *member, const struct image *object)
{
    (void)member;
    *(bool *)context |= compile_facts_of(object).joined;
}

static bool check_effect(struct relink *relink, struct error *err)
{
    AUTO_FREE char *output = file_of(relink, 0, OUTPUT);
    relink->functions = read_functions(output);
    if (!link_with(relink, &(struct spacing){.gap = TEST_GAP}, err))
        return false;
    AUTO(addresses) padded = read_functions(output);
    double share = share_with(relink, &padded, EFFECT_GAP_FOLLOWS);
    bool joined = false;
    struct error no_object; /* such an input has nothing that was joined */
    for (size_t i = 0; share < min_share && i < relink->link->objects.count; i++)
        object_code_each(relink->link->objects.items[i], note_joined, &joined, &no_object);
    if (share < (joined ? min_joined_share : min_share))
        return error_set(err,
                         "the gaps show after only %.0f%% of its functions in the linked file "
                         "(link with GNU ld)",
                         floor(100 * share));
    relink->follows_gap = xcalloc(padded.count, sizeof(*relink->follows_gap));
    for (size_t i = 1; i < padded.count; i++)
        relink->follows_gap[i] =
            shift_of(relink, &padded, i) - shift_of(relink, &padded, i - 1) == TEST_GAP;
    return choose_offset_method(relink, err);
}

bool relink_check_code(const struct relink *relink, const char *code_sha256, struct error *err)
{
    return text_equal(relink->code_sha256, code_sha256) ||
           error_set(err, "linking it again gives other code than the workload ran");
}

bool relink_prepare(struct relink *relink, const char *code_sha256, struct error *err)
{
    const struct link *link = relink->link;
    if (link->frozen)
        return error_set(err, "%s", link->frozen);
    strlist_extend(&relink->argv, &link->argv);
    /* Debug information and hashing are most of a link's time, and neither is ever loaded. */
    if (!strlist_has(&relink->argv, "-s") && !strlist_has(&relink->argv, "--strip-all"))
        strlist_add(&relink->argv, "--strip-debug");
    strlist_take(&relink->argv, xasprintf("--build-id=0x%s", link->build_id));
    if (!tree_reset(relink->folder, err))
        return false;
    size_t sections = 0;
    for (size_t i = 0; i < link->objects.count; i++) {
        if (!add_input(relink, link->objects.items[i], err))
            return false;
        sections += relink->inputs[i].code.count;
    }
    if (!sections)
        return error_set(err, "its objects have no 64-bit code that fpab can move");
    AUTO_FREE char *output = file_of(relink, 0, OUTPUT);
    AUTO(image) image = IMAGE_INIT;
    if (!run_linker(relink, 0, 0, err) || !image_open(&image, output, err))
        return false;
    relink->code_sha256 = image_code_hash(&image);
    return relink_check_code(relink, code_sha256, err) && check_effect(relink, err);
}

void relink_release(struct relink *relink)
{
    struct error ignored; /* the next relink in this folder empties it first */
    tree_remove(relink->folder, &ignored);
    for (size_t i = 0; i < relink->input_count; i++) {
        free(relink->inputs[i].path);
        object_code_release(&relink->inputs[i].code);
    }
    free(relink->inputs);
    free(relink->folder);
    free(relink->code_sha256);
    free(relink->workloads);
    free(relink->follows_gap);
    addresses_release(&relink->functions);
    strlist_release(&relink->argv);
}

/* Draw 0 may be padding these files meanwhile. That does no harm, as every size is written anew. */
static bool copy_inputs(const struct relink *relink, size_t draw, struct error *err)
{
    for (size_t i = 0; i < relink->input_count; i++) {
        AUTO_FREE char *first = file_of(relink, 0, relink->inputs[i].path);
        AUTO_FREE char *own = file_of(relink, draw, relink->inputs[i].path);
        AUTO_FREE char *folder = path_dir(own);
        if (!path_exists(own) && (!dir_create(folder, err) || !file_copy(first, own, err)))
            return false;
    }
    return true;
}

bool relink_draw(const struct relink *relink, size_t draw, uint64_t seed, struct error *err)
{
    struct rng rng = {rng_derive(seed, relink->link->paths.items[0], 0)};
    uint64_t offset = rng_below(&rng, PAGE / OFFSET_STEP) * OFFSET_STEP;
    AUTO_FREE char *output = file_of(relink, draw, OUTPUT);
    AUTO_FREE char *list = file_of(relink, draw, STARTS);
    if ((draw && !copy_inputs(relink, draw, err)) ||
        !link_with(relink, &(struct spacing){draw, &rng, .offset = offset}, err))
        return false;
    /* The addresses go into a file, because relink_locate() runs in another process. */
    AUTO(addresses) starts = read_functions(output);
    unlink(list);
    AUTO_CLOSE int fd = open(list, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fd_write_all(fd, starts.items, starts.count * sizeof(*starts.items))) ||
           error_errno(err, "cannot write %s", list);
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

static bool is_output_of(const struct link *link, const char *path)
{
    AUTO(image) image = IMAGE_INIT;
    struct error other;
    AUTO_FREE char *build_id = image_open(&image, path, &other) ? image_build_id(&image) : NULL;
    return text_equal(build_id, link->build_id);
}

/* The files are copies, since a workload may write to them. */
bool relink_place(const struct relink *relink, bool drawn, size_t draw, const char *tree,
                  struct error *err)
{
    const struct link *link = relink->link;
    AUTO_FREE char *first = NULL;
    for (size_t i = 0; i < link->paths.count; i++) {
        AUTO_FREE char *path = path_join(tree, link->paths.items[i]);
        AUTO_FREE char *file = drawn ? file_of(relink, draw, OUTPUT) : link_original(link, i);
        if (!is_output_of(link, path))
            continue;
        if (first ? !file_link(first, path, err) : !file_copy(file, path, err))
            return false;
        if (drawn && !first)
            first = xstrdup(path);
    }
    return true;
}
