/* Suite files, and the other files that they name. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/suite/shipped.h"
#include "harness/suite/target.h"
#include "harness/suite/uses.h"

enum { MAX_FILE_DEPTH = 32 };

/* The top level of one file. */
struct header {
    char *name;
    char *compiler;
    char *cxx;
    struct strlist flags;
    enum flag_set flag_set;
    struct value root;
    struct value targets;
    struct value include;
    char *dir;
    struct suite *suite;
    unsigned depth;
};

static void header_release(struct header *header)
{
    free(header->name);
    free(header->compiler);
    free(header->cxx);
    free(header->dir);
    strlist_release(&header->flags);
}

/* Targets inherit keys that may stand below them, so they are read last. */
static bool defer(void *into, const struct value *value, struct error *err)
{
    (void)err;
    *(struct value *)into = *value;
    return true;
}

const struct key definition_keys[] = {
    {"compiler", value_text, offsetof(struct definition, compiler), NULL, "its C compiler"},
    {"cxx", value_text, offsetof(struct definition, cxx), NULL, "its C++ compiler"},
    {"flags", value_any_flags, offsetof(struct definition, flags), NULL,
     "its flags, which may set the frame pointers"},
    {"env", value_env, offsetof(struct definition, env), NULL, "variables for its build"},
    {0},
};

static bool read_definitions(void *into, const struct value *value, struct error *err)
{
    struct suite *suite = ((struct header *)into)->suite;
    if (value->node->kind != NODE_MAP)
        return value_error(
            value, err,
            "'variants' defines them in a map (as in 'o3: {flags: -O3}'); --variants chooses them");
    for (size_t i = 0; i < value->node->count; i += 2) {
        struct definition *definition = ARRAY_PUSH(suite->definitions, suite->definition_count);
        struct value name = {value->document, "variants", value->node->items[i]};
        if (!value_name(&definition->name, &name, err) ||
            (strpbrk(definition->name, "+,") &&
             !value_error(&name, err, "a variant's name cannot hold '+' or ','")) ||
            !keys_read(
                definition, definition_keys, "a variant",
                &(struct value){value->document, definition->name, value->node->items[i + 1]}, err))
            return false;
    }
    return true;
}

const struct key header_keys[] = {
    {"name", value_text, offsetof(struct header, name), NULL, "a label"},
    {"targets", defer, offsetof(struct header, targets), NULL, "a list of targets"},
    {"variants", read_definitions, 0, NULL, "a map from names to variants of your own"},
    {"flag_set", value_flag_set, offsetof(struct header, flag_set), NULL,
     "for every target of this file"},
    {"root", defer, offsetof(struct header, root), NULL, "for every target of this file"},
    {"include", defer, offsetof(struct header, include), NULL,
     "other suite files, relative to this one; each is loaded once"},
    {"compiler", value_text, offsetof(struct header, compiler), NULL,
     "for every target of this file"},
    {"cxx", value_text, offsetof(struct header, cxx), NULL, "for every target of this file"},
    {"flags", value_flags, offsetof(struct header, flags), NULL, "for every target of this file"},
    {0},
};

static bool load_file(struct suite *suite, const char *path, unsigned depth, struct error *err);

/* Loads the file that @value names, relative to the one that it stands in. */
static bool load_named(struct suite *suite, const struct value *value, unsigned depth,
                       struct error *err)
{
    AUTO_FREE char *name = NULL;
    if (!value_text(&name, value, err))
        return false;
    AUTO_FREE char *dir = path_dir(value->document->path);
    AUTO_FREE char *path = text_equal(dir, ".") ? xstrdup(name) : path_join(dir, name);
    if (!path_is_file(path))
        return value_error(value, err, "there is no file %s ('%s' is relative to the suite file)",
                           path, value->key);
    if (depth == MAX_FILE_DEPTH)
        return value_error(value, err,
                           "files name each other more than %d deep (is there a circle?)",
                           MAX_FILE_DEPTH);
    return load_file(suite, path, depth + 1, err);
}

static bool read_include(void *into, const struct value *value, struct error *err)
{
    const struct header *header = into;
    return load_named(header->suite, value, header->depth, err);
}

/* Moves a target out of @suite. */
static struct target take(struct suite *suite, size_t index)
{
    struct target target = suite->targets[index];
    suite->targets[index] = (struct target){0};
    return target;
}

static bool read_model(struct target *target, const struct value *value, unsigned depth,
                       struct error *err)
{
    AUTO(suite) other = {0};
    if (!load_named(&other, value, depth, err))
        return false;
    if (other.count != 1)
        return value_error(value, err, "'like' needs a file with one target, not %zu", other.count);
    *target = take(&other, 0);
    return true;
}

static bool read_target(void *into, const struct value *value, struct error *err)
{
    const struct header *header = into;
    struct target *target = ARRAY_PUSH(header->suite->targets, header->suite->count);
    struct value like = {value->document, "like", node_get(value->node, "like")};
    if (like.node && !read_model(target, &like, header->depth, err))
        return false;
    string_replace(&target->file, xstrdup(value->document->path));
    target->line = value->node->line;
    if (!target->dir)
        target->dir = xstrdup(header->dir);
    strlist_extend(&target->flags, &header->flags);
    if (header->flag_set)
        target->flag_set = header->flag_set;
    if ((header->root.node && !target_read_root(target, &header->root, err)) ||
        !target_read(target, value, err))
        return false;
    if (!target->compiler) {
        target->compiler = xstrdup(header->compiler);
        if (!target->cxx)
            target->cxx = xstrdup(header->cxx);
    }
    return true;
}

static bool load_file(struct suite *suite, const char *path, unsigned depth, struct error *err)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (real && index_set(&suite->files, real, 0) != NOT_INDEXED)
        return true;
    AUTO(document) document = {0};
    if (!document_load(&document, path, err))
        return false;
    AUTO_FREE char *dir = path_dir(path);
    AUTO(header) header = {.suite = suite, .dir = realpath(dir, NULL), .depth = depth};
    if (!header.dir)
        return error_errno(err, "cannot resolve %s", dir);
    struct value root = {&document, "suite", document.root};
    if (!keys_read(&header, header_keys, "a suite", &root, err))
        return false;
    if (!header.targets.node && !header.include.node)
        return value_error(&root, err, "a suite needs 'targets' (as in 'targets: [...]')");
    return (!header.include.node || value_each(&header, read_include, &header.include, err)) &&
           (!header.targets.node || value_list(&header, read_target, &header.targets, err));
}

static bool load_folder(struct suite *suite, const char *path, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(path, &names, err))
        return false;
    bool found = false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *file = path_join(path, names.items[i]);
        if (!text_ends_with(file, ".yaml"))
            continue;
        found = true;
        if (!load_file(suite, file, 0, err))
            return false;
    }
    return found || error_set(err, "%s holds no suite (no file ends in .yaml)", path);
}

/* Adds the target @name of NAME.yaml beside target number @user, without its workloads. */
static bool load_library(struct suite *suite, size_t user, const char *name, struct error *err)
{
    const struct target *target = &suite->targets[user];
    AUTO_FREE char *dir = path_dir(target->file);
    AUTO_FREE char *path = xasprintf("%s/%s.yaml", dir, name);
    AUTO(suite) other = {0};
    if (path_is_file(path) && !(load_file(&other, path, 0, err) && suite_index(&other, err)))
        return false;
    size_t index = suite_find(&other, name);
    if (index >= other.count)
        return error_set(
            err, "%s:%zu: '%s' uses '%s', but there is no such target (add it, or put it in %s)",
            target->file, target->line, target->name, name, path);
    target_drop_workloads(&other.targets[index]);
    index_set(&suite->places, name, suite->count);
    *ARRAY_PUSH(suite->targets, suite->count) = take(&other, index);
    return true;
}

static bool load_libraries(struct suite *suite, struct error *err)
{
    for (size_t t = 0; t < suite->count; t++)
        for (size_t i = 0; i < suite->targets[t].uses.count; i++) {
            const char *name = suite->targets[t].uses.items[i];
            if (suite_find(suite, name) == NOT_INDEXED && !load_library(suite, t, name, err))
                return false;
        }
    return true;
}

bool suite_load(struct suite *suite, const struct strlist *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *path = NULL;
        if (!shipped_locate(&path, paths->items[i], err) ||
            !(path_is_dir(path) ? load_folder(suite, path, err) : load_file(suite, path, 0, err)))
            return false;
    }
    if (!suite->count)
        return error_set(err, "%s has no targets (list some, or include a file that has)",
                         paths->items[0]);
    if (!suite_index(suite, err) || !load_libraries(suite, err) || !uses_check(suite, err))
        return false;
    suite_arrange(suite);
    return true;
}
