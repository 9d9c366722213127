#include "harness/sides/prebuilt.h"

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/builder/prefix.h"
#include "harness/distro/package_file.h"
#include "harness/files/tree.h"
#include "harness/sandbox/workspace.h"

const struct prebuilt_side *prebuilt_find(const struct target *target, const char *label)
{
    for (size_t i = 0; i < target->prebuilt_count; i++)
        if (text_equal(target->prebuilt[i].label, label))
            return &target->prebuilt[i];
    return NULL;
}

static struct strlist paths_of(const struct target *target, const struct prebuilt_side *side)
{
    struct strlist paths = {0};
    for (size_t i = 0; i < side->paths.count; i++)
        strlist_take(&paths, path_join(target->dir, side->paths.items[i]));
    return paths;
}

bool prebuilt_check(const struct target *target, const struct prebuilt_side *side,
                    struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        AUTO(strlist) packages = {0};
        AUTO(strlist) folders = {0};
        dir_find(&packages, path, "*.@(deb|rpm)");
        dir_find(&folders, path, "@(usr|bin|lib*([0-9]))");
        if (!path_is_dir(path) && !path_is_file(path))
            return error_set(
                err, "there is no folder or file %s ('prebuilt' is relative to the suite file)",
                path);
        if (packages.count && !folders.count)
            return error_set(
                err, "%s holds packages, and not their files (list each, as in '%s: [%s/%s]')",
                path, side->label, side->paths.items[i], path_base(packages.items[0]));
        if (!(path_is_dir(path) ? paths.count == 1 : package_file_is_one(path)))
            return error_set(
                err, "%s is no .deb or .rpm file (a side is a list of those, or one folder)", path);
    }
    return true;
}

bool prebuilt_key(char **key, const struct target *target, const struct prebuilt_side *side,
                  struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, target->installed ? "installed" : "prebuilt");
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *hex = NULL;
        if (!tree_hash(paths.items[i], &hex, err))
            return false;
        hash_add_text(&hash, hex);
    }
    string_replace(key, hash_finish(&hash));
    return true;
}

char *prebuilt_version(const struct target *target, const struct prebuilt_side *side)
{
    AUTO_FREE char *first = path_join(target->dir, side->paths.items[0]);
    return path_is_dir(first) ? NULL : package_file_version(first);
}

static bool fill(const struct build *build, const struct target *target,
                 const struct prebuilt_side *side, struct error *err)
{
    AUTO(strlist) paths = paths_of(target, side);
    AUTO_FREE char *scratch = path_join(build->dir, "tmp");
    if (!tree_reset(build->kept, err) || !tree_reset(build->dir, err) || !dir_create(scratch, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (!(path_is_dir(paths.items[i]) ? tree_copy : package_file_unpack)(paths.items[i],
                                                                             build->prefix, err))
            return false;
    return !target->installed || prefix_merge_usr(build->prefix, err);
}

bool prebuilt_open(struct build *build, const struct recipe *recipe,
                   const struct prebuilt_side *side, const struct cache *cache, struct error *err)
{
    if (!build_take_entry(build, recipe->copy, "", cache, err))
        return false;
    AUTO_FREE char *files = build_kept_files(build);
    return path_is_dir(files)
               ? workspace_repair(build->dir, files, err)
               : fill(build, recipe->target, side, err) && workspace_create(build->dir, files, err);
}

/* The loader asks for a library by that name, so a file or a link has it. */
static bool is_another(void *soname, const struct tree_entry *entry, struct error *err)
{
    return !text_equal(path_base(entry->path), soname) || error_set(err, "found");
}

bool prebuilt_has_library(const struct build *build, const char *soname)
{
    struct error found;
    return !tree_walk(build->prefix, is_another, (void *)soname, &found);
}
