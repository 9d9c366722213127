#include "harness/layout/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/files/tree.h"

static const char *name_of(const struct varied_file *file)
{
    return file->learning.link->paths.items[0];
}

static bool is_learned(const struct varied_file *file)
{
    return !file->learning.why_not;
}

struct varied_file *layouts_file(struct layouts *layouts, const struct link *link,
                                 const struct view *view, const char *scratch)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (layouts->files[i]->learning.link == link)
            return layouts->files[i];
    struct varied_file *file = xcalloc(1, sizeof(*file));
    char *folder = xasprintf("%s/layout-%zu", scratch, layouts->count);
    file->learning = (struct learning){link, view, .folder = folder};
    file->relink = (struct relink){{link, .view = view}, .folder = folder};
    return *ARRAY_PUSH(layouts->files, layouts->count) = file;
}

/* The linker's files differ from learned ones in where their data lies, and in how they are
 * written. If one side alone had those, that difference would pass for a cost in every pair. */
static void treat_sides_alike(struct varied_file *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && !is_learned(files[i]); j++)
            if (is_learned(files[j]) && text_equal(name_of(files[i]), name_of(files[j])))
                files[j]->learning.why_not = NOTE(CODE_OTHER_SIDE_UNLEARNED);
}

bool varied_files_prepare(struct varied_file *const *files, size_t count, uint64_t seed,
                          const cpu_set_t *own, struct error *err)
{
    AUTO_FREE struct learning **links = xcalloc(count, sizeof(struct learning *));
    size_t link_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!files[i]->is_prepared)
            links[link_count++] = &files[i]->learning;
        files[i]->is_prepared = true;
    }
    bool ok = learn_links(links, link_count, seed, own, err);
    treat_sides_alike(files, count);
    for (size_t i = 0; i < count; i++) {
        struct varied_file *file = files[i];
        struct error why;
        if (is_learned(file) && !file->learning.model.base)
            file->is_prepared = false;
        else if (!is_learned(file) && !file->failure && !file->relink.code_sha256 &&
                 !relink_prepare(&file->relink, &why))
            file->failure = xstrdup(why.text);
    }
    return ok;
}

bool varied_file_check(const struct varied_file *file, const char *code_sha256, struct error *err)
{
    const char *linked =
        is_learned(file) ? file->learning.model.facts.code_sha256 : file->relink.code_sha256;
    const char *failure = linked && !text_equal(linked, code_sha256)
                              ? "linking it again gives other code than the workload ran"
                              : file->failure;
    return !failure || error_set(err, "cannot relink %s: %s", name_of(file), failure);
}

void varied_file_use(struct varied_file *file, size_t workload, const char *copy,
                     struct notes *warnings)
{
    *ARRAY_PUSH(file->uses, file->use_count) = (struct varied_use){workload, xstrdup(copy)};
    if ((is_learned(file) ? file->learning.model.facts.offset_share : file->relink.offset_share) <
        0.5)
        notes_add(warnings, NOTE(CODE_START_STAYS, "path", name_of(file)));
}

void layouts_retire(struct layouts *layouts, size_t workload)
{
    for (size_t i = 0; i < layouts->count; i++) {
        struct varied_file *file = layouts->files[i];
        for (size_t j = file->use_count; j-- > 0;)
            if (file->uses[j].workload == workload) {
                free(file->uses[j].copy);
                file->uses[j] = file->uses[--file->use_count];
            }
    }
}

static uint64_t seed_of(const struct layouts *layouts, const struct varied_file *file, size_t draw)
{
    return rng_derive(layouts->seeds[draw], name_of(file), 0);
}

static bool needs_linker(const struct varied_file *file)
{
    return file->use_count && !is_learned(file);
}

bool layouts_need_linker(const struct layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (needs_linker(layouts->files[i]))
            return true;
    return false;
}

bool layouts_link(const struct layouts *layouts, size_t draw, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++) {
        const struct varied_file *file = layouts->files[i];
        if (needs_linker(file) &&
            !relink_draw(&file->relink, draw, seed_of(layouts, file, draw), err))
            return error_context(err, "cannot relink %s", name_of(file));
    }
    return true;
}

static bool locate_in(const struct layouts *layouts, struct varied_file *file, size_t draw,
                      uint64_t *address)
{
    if (!is_learned(file))
        return relink_locate(&file->relink, layouts->drawn, draw, address);
    const struct block *block = model_find_scattered(&file->learning.model, *address);
    if (block && layouts->drawn)
        *address = model_locate(&file->learning.model, seed_of(layouts, file, draw), block);
    return block;
}

bool layouts_locate(const struct layouts *layouts, size_t draw, const char *path, uint64_t *address)
{
    for (size_t i = 0; i < layouts->count; i++) {
        struct varied_file *file = layouts->files[i];
        bool is_there = strlist_has(&file->learning.link->paths, path);
        for (size_t j = 0; j < file->use_count; j++)
            is_there |= text_equal(file->uses[j].copy, path);
        if (is_there && file->is_prepared && !file->failure &&
            locate_in(layouts, file, draw, address))
            return true;
    }
    return false;
}

/* Linkers put the build ID into the first page, so the file at @path seldom has to be parsed. */
static bool is_output_of(const struct link *link, const char *path, int fd)
{
    uint8_t page[PAGE], id[64];
    size_t length = 0;
    for (const char *hex = link->build_id; hex[0] && hex[1] && length < sizeof(id); hex += 2)
        id[length++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    ssize_t size = read(fd, page, sizeof(page));
    if (size < SELFMAG || memcmp(page, ELF_MAGIC, SELFMAG) != 0)
        return false;
    if (memmem(page, (size_t)size, id, length))
        return true;
    AUTO(image) image = IMAGE_INIT;
    struct error other;
    AUTO_FREE char *build_id = image_open(&image, path, &other) ? image_build_id(&image) : NULL;
    return text_equal(build_id, link->build_id);
}

/* What layouts_place() does with one file. */
struct placing {
    const struct layouts *layouts;
    struct varied_file *file;
    size_t draw;
    char *first; /* where the layout has been put, once it has */
};

static void placing_release(struct placing *placing)
{
    free(placing->first);
}

static bool write_drawn(const struct placing *placing, const char *path, struct error *err)
{
    struct varied_file *file = placing->file;
    if (!is_learned(file)) {
        AUTO_FREE char *output = relink_output(&file->relink, placing->draw);
        return file_copy(output, path, err);
    }
    AUTO_CLOSE int fd = file_create_anew(path, 0777, err);
    return fd >= 0 && (model_write(&file->learning.model,
                                   seed_of(placing->layouts, file, placing->draw), fd) ||
                       error_errno(err, "cannot write %s", path));
}

/* Replaces the file at @path, which is the link's output number @index or a copy of that. It never
 * becomes a hard link to a file outside the tree, since a workload may write to it. */
static bool place_at(struct placing *placing, const char *path, size_t index, struct error *err)
{
    const struct link *output_of = placing->file->learning.link;
    /* While the old file is open, the new one cannot get the same pages of memory. */
    AUTO_CLOSE int old = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old < 0 || !is_output_of(output_of, path, old))
        return true;
    if (!placing->layouts->drawn) {
        AUTO_FREE char *original = link_original(output_of, index);
        return file_copy(original, path, err);
    }
    if (placing->first && unlink(path) == 0 && link(placing->first, path) == 0)
        return true;
    string_replace(&placing->first, xstrdup(path));
    return write_drawn(placing, path, err);
}

static bool place_file(struct placing *placing, size_t workload, const char *tree,
                       struct error *err)
{
    const struct varied_file *file = placing->file;
    const struct strlist *paths = &file->learning.link->paths;
    bool is_used = false;
    for (size_t i = 0; i < file->use_count; i++)
        is_used |= file->uses[i].workload == workload;
    for (size_t i = 0; is_used && i < paths->count; i++) {
        AUTO_FREE char *path = path_join(tree, paths->items[i]);
        if (!place_at(placing, path, i, err))
            return false;
    }
    for (const struct varied_use *use = file->uses; is_used && use < file->uses + file->use_count;
         use++) {
        AUTO_FREE char *path = use->copy ? path_join(tree, use->copy) : NULL;
        if (path && use->workload == workload && !place_at(placing, path, 0, err))
            return false;
    }
    return true;
}

bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++) {
        AUTO(placing) placing = {layouts, layouts->files[i], .draw = draw};
        if (!place_file(&placing, workload, tree, err))
            return false;
    }
    return true;
}

void layouts_release(struct layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++) {
        struct varied_file *file = layouts->files[i];
        struct error removed_with_workspace;
        tree_remove(file->learning.folder, &removed_with_workspace);
        relink_release(&file->relink);
        learning_release(&file->learning);
        while (file->use_count)
            free(file->uses[--file->use_count].copy);
        free(file->uses);
        free(file->failure);
        free(file);
    }
    free(layouts->files);
    free(layouts->seeds);
    *layouts = (struct layouts){0};
}
