#include "harness/layout/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "harness/inspect/image.h"
#include "harness/system/command.h"
#include "harness/system/tree.h"

/* A gap puts the next function anywhere in a cache line; the lead puts all of them anywhere in
 * a page. */
enum { CACHE_LINE = 64, PAGE = 4096, LEAD_STEP = 16 };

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

static bool add_input(struct relink *relink, const char *original, struct error *err)
{
    AUTO_FREE char *folder = xasprintf("%s/%zu", relink->folder, relink->input_count);
    struct padded_input *input = ARRAY_PUSH(relink->inputs, relink->input_count);
    input->path = path_join(folder, path_base(original));
    for (size_t i = 0; i < relink->argv.count; i++)
        if (text_equal(relink->argv.items[i], original))
            string_replace(&relink->argv.items[i], xstrdup(input->path));
    if (!dir_create(folder, err) ||
        !(file_has_magic(original, "!<thin>") ? copy_thin_archive(original, input->path, err)
                                              : file_copy(original, input->path, err)) ||
        !object_code_read(&input->code, input->path, err))
        return false;
    return !input->code.has_ir || relink->link->lto ||
           error_set(err, "the objects of its link-time optimisation could not be kept");
}

static bool pad_input(const struct padded_input *input, struct rng *rng, struct error *err)
{
    if (!input->code.count)
        return true;
    AUTO_CLOSE int fd = open(input->path, O_RDWR | O_CLOEXEC);
    off_t length = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char *bytes = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return error_errno(err, "cannot change %s", input->path);
    for (size_t i = 0; i < input->code.count; i++) {
        const struct code_section *section = &input->code.sections[i];
        uint64_t gap = rng_below(rng, CACHE_LINE) / section->alignment * section->alignment;
        uint64_t size = section->size + (gap <= section->spare ? gap : 0);
        memcpy(bytes + section->size_field, &size, sizeof(size));
    }
    munmap(bytes, (size_t)length);
    return true;
}

static bool pad_inputs(const struct relink *relink, struct rng *rng, struct error *err)
{
    for (size_t i = 0; i < relink->input_count; i++)
        if (!pad_input(&relink->inputs[i], rng, err))
            return false;
    return true;
}

/* Links to a new file: the last output may still be in the tree under another name. */
static bool run_linker(const struct relink *relink, const char *output, uint64_t lead,
                       struct error *err)
{
    AUTO(strlist) argv = {0};
    strlist_extend(&argv, &relink->argv);
    STRLIST_ADD(&argv, "-o", output);
    if (relink->takes_lead) {
        AUTO_FREE char *path = path_join(relink->folder, "lead.ld");
        AUTO_FREE char *script = xasprintf(
            "SECTIONS { .lead : { BYTE(0) . += %" PRIu64 "; } } INSERT BEFORE .text;\n", lead);
        if (!file_write(path, script, err))
            return false;
        STRLIST_ADD(&argv, "-T", path);
    }
    unlink(output);
    return dir_create(relink->link->cwd, err) &&
           command_run(
               &(struct command){.argv = (const char *const *)argv.items, .dir = relink->link->cwd},
               err);
}

static bool same_code(const char *first, const char *second, struct error *err)
{
    AUTO(image) a = IMAGE_INIT;
    AUTO(image) b = IMAGE_INIT;
    if (!image_open(&a, first, err) || !image_open(&b, second, err))
        return false;
    uint64_t bytes;
    AUTO_FREE char *hash_a = image_code_hash(&a, &bytes);
    AUTO_FREE char *hash_b = image_code_hash(&b, &bytes);
    return text_equal(hash_a, hash_b) ||
           error_set(err, "linking it again gives other code than the build left");
}

static bool prepare(struct relink *relink, const char *tree, struct error *err)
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
    AUTO_FREE char *output = path_join(relink->folder, "output");
    AUTO_FREE char *built = path_join(tree, link->paths.items[0]);
    if (!run_linker(relink, output, 0, err) || !same_code(output, built, err))
        return false;
    if (!pad_inputs(relink, &(struct rng){0}, err))
        return false;
    /* A package's own linker script may leave no place for ours. */
    relink->takes_lead = true;
    relink->takes_lead = run_linker(relink, output, 0, err);
    return relink->takes_lead || run_linker(relink, output, 0, err);
}

static void relink_release(struct relink *relink)
{
    struct error ignored;
    tree_remove(relink->folder, &ignored);
    for (size_t i = 0; i < relink->input_count; i++) {
        free(relink->inputs[i].path);
        object_code_release(&relink->inputs[i].code);
    }
    free(relink->inputs);
    free(relink->folder);
    strlist_release(&relink->argv);
}

bool layouts_add(struct layouts *layouts, const struct link *link, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (layouts->relinks[i].link == link)
            return true;
    struct relink relink = {.link = link, .folder = path_join(link->folder, "layout")};
    if (!prepare(&relink, layouts->tree, err)) {
        relink_release(&relink);
        return error_context(err, "cannot relink %s", link->paths.items[0]);
    }
    *ARRAY_PUSH(layouts->relinks, layouts->count) = relink;
    return true;
}

static bool apply(const struct relink *relink, const char *tree, uint64_t seed, struct error *err)
{
    struct rng rng = {rng_derive(seed, relink->link->paths.items[0], 0)};
    uint64_t lead = rng_below(&rng, PAGE / LEAD_STEP) * LEAD_STEP;
    AUTO_FREE char *output = path_join(relink->folder, "output");
    return pad_inputs(relink, &rng, err) && run_linker(relink, output, lead, err) &&
           link_place(relink->link, tree, output, err);
}

bool layouts_apply(const struct layouts *layouts, uint64_t seed, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (!apply(&layouts->relinks[i], layouts->tree, seed, err))
            return error_context(err, "cannot relink %s", layouts->relinks[i].link->paths.items[0]);
    return true;
}

bool layouts_restore(const struct layouts *layouts, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (!link_place(layouts->relinks[i].link, layouts->tree, NULL, err))
            return false;
    return true;
}

void layouts_release(struct layouts *layouts)
{
    struct error ignored;
    layouts_restore(layouts, &ignored);
    for (size_t i = 0; i < layouts->count; i++)
        relink_release(&layouts->relinks[i]);
    free(layouts->relinks);
    *layouts = (struct layouts){0};
}
