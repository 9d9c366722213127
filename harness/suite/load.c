/* Loads suite files, and the other files that they name by 'include', 'like' and 'uses'. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/suite/shipped.h"
#include "harness/suite/target.h"
#include "harness/suite/workload.h"

enum { MAX_FILE_DEPTH = 32 };

/* The top level of one file. */
struct suite_file {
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

static void suite_file_release(struct suite_file *header)
{
    free(header->name);
    free(header->compiler);
    free(header->cxx);
    free(header->dir);
    strlist_release(&header->flags);
}

/* Keeps a value to be read later, since targets inherit keys that may stand below them. */
static bool defer(void *into, const struct value *value, struct error *err)
{
    (void)err;
    *(struct value *)into = *value;
    return true;
}

static const struct key definition_keys[] = {
    {"compiler", value_text, offsetof(struct definition, compiler), NULL, "its C compiler"},
    {"cxx", value_text, offsetof(struct definition, cxx), NULL, "its C++ compiler"},
    {"flags", value_any_flags, offsetof(struct definition, flags), NULL,
     "its flags, which may set the frame pointers"},
    {"env", value_env, offsetof(struct definition, env), NULL, "variables for its build"},
    {0},
};

static bool read_definitions(void *into, const struct value *value, struct error *err)
{
    struct suite *suite = ((struct suite_file *)into)->suite;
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

static const struct key header_keys[] = {
    {"name", value_text, offsetof(struct suite_file, name), NULL, "a label"},
    {"targets", defer, offsetof(struct suite_file, targets), NULL, "a list of targets"},
    {"variants", read_definitions, 0, NULL, "a map from names to variants of your own"},
    {"flag_set", value_flag_set, offsetof(struct suite_file, flag_set), NULL,
     "for every target of this file"},
    {"root", defer, offsetof(struct suite_file, root), NULL, "for every target of this file"},
    {"include", defer, offsetof(struct suite_file, include), NULL,
     "other suite files, relative to this one; each is loaded once"},
    {"compiler", value_text, offsetof(struct suite_file, compiler), NULL,
     "for every target of this file"},
    {"cxx", value_text, offsetof(struct suite_file, cxx), NULL, "for every target of this file"},
    {"flags", value_flags, offsetof(struct suite_file, flags), NULL,
     "for every target of this file"},
    {0},
};

const struct key_table suite_key_tables[] = {
    {"The top level", header_keys},
    {"A target", target_keys},
    {"Its source", source_keys},
    {"Its needs, as a map", needs_keys},
    {"Its train, as a map", training_keys},
    {"A workload", workload_keys},
    {"Its report", report_keys},
    {"A variant", definition_keys},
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
    const struct suite_file *header = into;
    return load_named(header->suite, value, header->depth, err);
}

/* Moves a target out of @suite. */
static struct target take(struct suite *suite, size_t index)
{
    struct target target = suite->targets[index];
    suite->targets[index] = (struct target){0};
    return target;
}

/* Makes @target a copy of the one target in the file that the key 'like' names. */
static bool read_like(struct target *target, const struct value *value, unsigned depth,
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
    const struct suite_file *header = into;
    struct target *target = ARRAY_PUSH(header->suite->targets, header->suite->count);
    struct value like = {value->document, "like", node_get(value->node, "like")};
    if (like.node && !read_like(target, &like, header->depth, err))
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
    AUTO(suite_file) header = {.suite = suite, .dir = realpath(dir, NULL), .depth = depth};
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
    index_set(&suite->by_name, name, suite->count);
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

enum { UNSEEN = 0, VISITING = -1, MAX_HEIGHT = 64 };

/* Sets the height of target number @index: one more than the highest target that it uses. */
static bool find_height(const struct suite *suite, size_t index, int depth, int *heights,
                        struct error *err)
{
    const struct target *target = &suite->targets[index];
    if (heights[index] == VISITING)
        return error_set(err, "%s:%zu: '%s' ends up using itself (break the circle of 'uses')",
                         target->file, target->line, target->name);
    if (depth + heights[index] > MAX_HEIGHT)
        return error_set(err, "%s:%zu: '%s' is in a chain of more than %d 'uses' (shorten it)",
                         target->file, target->line, target->name, MAX_HEIGHT);
    if (heights[index] != UNSEEN)
        return true;
    heights[index] = VISITING;
    int highest = 0;
    for (size_t i = 0; i < target->uses.count; i++) {
        size_t used = suite_find(suite, target->uses.items[i]);
        if (!find_height(suite, used, depth + 1, heights, err))
            return false;
        highest = MAX(highest, heights[used]);
    }
    heights[index] = highest + 1;
    return true;
}

/* Fails on a circle of 'uses', a chain that is too long, or a target that is neither measured nor
 * used. */
static bool check_uses(const struct suite *suite, struct error *err)
{
    AUTO_FREE int *heights = xcalloc(suite->count, sizeof(*heights));
    for (size_t t = 0; t < suite->count; t++)
        if (suite->targets[t].workload_count && !find_height(suite, t, 0, heights, err))
            return false;
    for (size_t t = 0; t < suite->count; t++)
        if (heights[t] == UNSEEN)
            return error_set(err,
                             "%s:%zu: a target needs 'workloads' (as in 'workloads: [{name: main, "
                             "run: ./prog}]'), unless another one uses it",
                             suite->targets[t].file, suite->targets[t].line);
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
    if (!suite_index(suite, err) || !load_libraries(suite, err) || !check_uses(suite, err))
        return false;
    suite_arrange(suite);
    return true;
}
