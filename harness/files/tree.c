#include "harness/files/tree.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"

bool tree_is_not_source(const char *path)
{
    AUTO_FREE char *study = path_join(path, STUDY_FILE);
    AUTO_FREE char *targets = path_join(path, "targets");
    AUTO_FREE char *tag = path_join(path, CACHE_TAG);
    return text_equal(path_base(path), ".git") || (path_exists(study) && path_exists(targets)) ||
           path_exists(tag);
}

static bool walk(const char *root, const char *below, bool sources_only, tree_visitor *visit,
                 void *context, struct error *err)
{
    AUTO_FREE char *dir = below ? path_join(root, below) : xstrdup(root);
    AUTO(strlist) names = {0};
    if (!dir_list(dir, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *relative =
            below ? path_join(below, names.items[i]) : xstrdup(names.items[i]);
        AUTO_FREE char *path = path_join(root, relative);
        struct tree_entry entry = {.path = path, .relative = relative};
        if (lstat(path, &entry.info) != 0)
            return error_errno(err, "cannot examine %s", path);
        /* In a worktree or a submodule, .git is a file. */
        if (sources_only && (S_ISDIR(entry.info.st_mode) ? tree_is_not_source(path)
                                                         : !S_ISLNK(entry.info.st_mode) &&
                                                               text_equal(names.items[i], ".git")))
            continue;
        if (!visit(context, &entry, err) ||
            (S_ISDIR(entry.info.st_mode) &&
             !walk(root, relative, sources_only, visit, context, err)))
            return false;
    }
    return true;
}

bool tree_walk(const char *root, tree_visitor *visit, void *context, struct error *err)
{
    return walk(root, NULL, false, visit, context, err);
}

bool tree_walk_source(const char *root, tree_visitor *visit, void *context, struct error *err)
{
    return walk(root, NULL, true, visit, context, err);
}

static bool read_link(const struct tree_entry *entry, char **target, struct error *err)
{
    *target = path_link_target(entry->path);
    return *target || error_errno(err, "cannot read the link %s", entry->path);
}

static bool hash_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    mode_t mode = entry->info.st_mode;
    AUTO_FREE char *content = NULL;
    if (S_ISREG(mode) ? !hash_of_file(entry->path, &content, err)
                      : S_ISLNK(mode) && !read_link(entry, &content, err))
        return false;
    /* Folders count only through their files, as in git. */
    if (content) {
        hash_add_text(context, entry->relative);
        hash_add_text(context, S_ISLNK(mode) ? "link" : mode & S_IXUSR ? "program" : "file");
        hash_add_text(context, content);
    }
    return true;
}

bool tree_hash(const char *root, char **hex, struct error *err)
{
    if (!path_is_dir(root))
        return hash_of_file(root, hex, err);
    struct hash hash;
    hash_init(&hash);
    if (!tree_walk_source(root, hash_entry, &hash, err))
        return false;
    *hex = hash_finish(&hash);
    return true;
}

static bool copy_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    AUTO_FREE char *to = path_join(context, entry->relative);
    if (S_ISDIR(entry->info.st_mode))
        return dir_create(to, err);
    if (S_ISREG(entry->info.st_mode))
        return file_copy(entry->path, to, err);
    if (!S_ISLNK(entry->info.st_mode))
        return true;
    AUTO_FREE char *target = NULL;
    return read_link(entry, &target, err) &&
           (symlink(target, to) == 0 || error_errno(err, "cannot create the link %s", to));
}

bool tree_copy(const char *from, const char *to, struct error *err)
{
    return dir_create(to, err) && tree_walk_source(from, copy_entry, (void *)to, err);
}

bool tree_remove(const char *path, struct error *err)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return errno == ENOENT || error_errno(err, "cannot examine %s", path);
    if (!S_ISDIR(info.st_mode))
        return unlink(path) == 0 || error_errno(err, "cannot remove %s", path);
    /* Builds and archives leave folders that even their owner may not write to. */
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    AUTO(strlist) names = {0};
    if (!dir_list(path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *child = path_join(path, names.items[i]);
        if (!tree_remove(child, err))
            return false;
    }
    return rmdir(path) == 0 || error_errno(err, "cannot remove %s", path);
}

bool tree_reset(const char *path, struct error *err)
{
    return tree_remove(path, err) && dir_create(path, err);
}
