#include "harness/shim/link.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/inspect/image.h"

/* clang-format off */
const struct record_type link_type = RECORD_TYPE(link,
    FIELD(link, folder, NAME),
    FIELD(link, cwd, NAME),
    FIELD(link, argv, STRINGS),
    FIELD(link, objects, STRINGS),
    FIELD(link, prebuilt_code, BOOL),
    FIELD(link, lto, BOOL),
    FIELD(link, frozen, STRING),
    FIELD(link, build_id, NAME),
    FIELD(link, soname, STRING),
    FIELD_OF(link, pieces, RECORD, &pieces_type),
    FIELD(link, paths, STRINGS));
/* clang-format on */

char *link_original(const struct link *link, size_t index)
{
    return xasprintf("%s/original-%zu", link->folder, index);
}

static bool claim_output(void *context, const struct tree_entry *entry, struct error *err)
{
    if (!S_ISREG(entry->info.st_mode) || !file_has_magic(entry->path, ELF_MAGIC))
        return true;
    AUTO(image) image = IMAGE_INIT;
    AUTO_FREE char *build_id = image_open(&image, entry->path, err) ? image_build_id(&image) : NULL;
    struct links *links = context;
    for (size_t i = 0; i < links->count; i++) {
        struct link *link = &links->items[i];
        if (text_equal(link->build_id, build_id)) {
            AUTO_FREE char *original = link_original(link, link->paths.count);
            strlist_add(&link->paths, entry->relative);
            return file_link(entry->path, original, err);
        }
    }
    return true;
}

bool links_collect(struct links *links, struct strlist *build_ids, const char *dir,
                   const char *tree, struct error *err)
{
    AUTO_FREE char *root = path_join(dir, "links");
    AUTO(strlist) names = {0};
    if (!dir_list(root, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s/link.json", root, names.items[i]);
        if (path_exists(path) &&
            !record_load(&link_type, ARRAY_PUSH(links->items, links->count), path, err))
            return false;
    }
    if (!tree_walk(tree, claim_output, links, err))
        return false;
    bool ok = true;
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        strlist_add(build_ids, links->items[i].build_id);
        if (links->items[i].paths.count) {
            links->items[kept++] = links->items[i];
            continue;
        }
        ok = ok && tree_remove(links->items[i].folder, err);
        record_release(&link_type, &links->items[i]);
    }
    links->count = kept;
    return ok;
}

bool link_is_among(const struct link *link, const struct strlist *paths)
{
    for (size_t i = 0; i < link->paths.count; i++)
        if (strlist_has(paths, link->paths.items[i]))
            return true;
    return false;
}

bool link_freeze(struct link *link, const char *tree, const char *file, const char *why,
                 struct error *err)
{
    AUTO(image) image = IMAGE_INIT;
    if (!image_open(&image, file, err))
        return false;
    char *build_id = image_build_id(&image);
    if (build_id)
        string_replace(&link->build_id, build_id);
    link->frozen = xstrdup(why);
    provenance_blur(&link->pieces);
    for (size_t i = 0; i < link->paths.count; i++) {
        AUTO_FREE char *original = link_original(link, i);
        if (!file_link(file, original, err))
            return false;
    }
    return link_place(link, tree, NULL, err);
}

bool link_place(const struct link *link, const char *tree, const char *file, struct error *err)
{
    for (size_t i = 0; i < link->paths.count; i++) {
        AUTO_FREE char *original = link_original(link, i);
        AUTO_FREE char *path = path_join(tree, link->paths.items[i]);
        AUTO_FREE char *folder = path_dir(path);
        if (!dir_create(folder, err) || !file_link(file ? file : original, path, err))
            return false;
    }
    return true;
}
