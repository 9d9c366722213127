#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/suite/keys.h"
#include "harness/suite/suite.h"

static bool read_location(void *into, const struct value *value, struct error *err)
{
    struct source *source = into;
    if (source->location)
        return value_error(value, err,
                           "a source is either '%s' or '%s' (list alternatives as "
                           "items that start with '- ')",
                           source_kind_names[source->kind], value->key);
    source->kind = (enum source_kind)text_index(value->key, source_kind_names);
    return value_text(&source->location, value, err);
}

static bool read_sha256(void *into, const struct value *value, struct error *err)
{
    if (!value_text(into, value, err))
        return false;
    char *hex = *(char **)into;
    for (char *c = hex; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return (strlen(hex) == 64 && strspn(hex, "0123456789abcdef") == 64) ||
           value_error(value, err, "'sha256' must be 64 hexadecimal digits (as sha256sum prints)");
}

static const struct key source_keys[] = {
    {"path", read_location, 0, NULL},
    {"archive", read_location, 0, NULL},
    {"git", read_location, 0, NULL},
    {"debian", read_location, 0, NULL},
    {"srpm", read_location, 0, NULL},
    {"sha256", read_sha256, offsetof(struct source, sha256), NULL},
    {"ref", value_text, offsetof(struct source, ref), NULL},
    {"patches", value_bool, offsetof(struct source, patches), NULL},
    {0},
};

static const char *source_mistake(const struct source *source)
{
    if (!source->location)
        return "a source needs one of 'path', 'archive', 'git', 'debian' or 'srpm'";
    bool is_file = source->kind == SOURCE_ARCHIVE || source->kind == SOURCE_SRPM;
    if (!source->sha256 &&
        (source->kind == SOURCE_ARCHIVE || (is_file && strstr(source->location, "://"))))
        return "this source needs 'sha256' (run sha256sum on the file)";
    if (source->sha256 && !is_file)
        return "'sha256' goes only with 'archive' or 'srpm' (remove it)";
    if (source->ref && source->kind != SOURCE_GIT)
        return "'ref' goes only with 'git' (remove it)";
    if (source->patches && source->kind != SOURCE_DEBIAN && source->kind != SOURCE_SRPM)
        return "'patches' goes only with 'debian' or 'srpm' (remove it)";
    if (source->location[0] == '-' || (source->ref && source->ref[0] == '-'))
        return "a source cannot start with '-' (write a path as ./-name)";
    if (source->kind == SOURCE_DEBIAN && strpbrk(source->location, "/ *?"))
        return "'debian' takes a source package, as NAME or NAME=VERSION";
    return NULL;
}

static bool read_source(void *into, const struct value *value, struct error *err)
{
    struct target *target = into;
    struct source *source = ARRAY_PUSH(target->sources, target->source_count);
    source->line = value->node->line;
    if (!keys_read(source, source_keys, "a source", value, err))
        return false;
    const char *mistake = source_mistake(source);
    return !mistake || value_error(value, err, "%s", mistake);
}

static bool read_each(void *into, value_reader *read, const struct value *list, struct error *err)
{
    if (list->node->kind != NODE_LIST || !list->node->count)
        return value_error(list, err,
                           "'%s' must be a list of at least one item (start each with '- ')",
                           list->key);
    for (size_t i = 0; i < list->node->count; i++)
        if (!read(into, &(struct value){list->document, list->key, list->node->items[i]}, err))
            return false;
    return true;
}

static bool read_sources(void *into, const struct value *value, struct error *err)
{
    return value->node->kind == NODE_LIST ? read_each(into, read_source, value, err)
                                          : read_source(into, value, err);
}

static bool read_schedule(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, schedule_names, value, err);
}

static const struct key workload_keys[] = {
    {"name", value_name, offsetof(struct workload, name), "calls"},
    {"run", value_text, offsetof(struct workload, run), "./prog input"},
    {"about", value_text, offsetof(struct workload, about), NULL},
    {"setup", value_text, offsetof(struct workload, setup), NULL},
    {"stdin", value_text, offsetof(struct workload, input), NULL},
    {"env", value_env, offsetof(struct workload, env), NULL},
    {"timeout", value_seconds, offsetof(struct workload, timeout_s), NULL},
    {"check_output", value_bool, offsetof(struct workload, check_output), NULL},
    {"metric", value_text, offsetof(struct workload, metric), NULL},
    {"schedule", read_schedule, offsetof(struct workload, schedule), NULL},
    {"cpus", value_count, offsetof(struct workload, cpus), NULL},
    {"pairs_per_layout", value_count, offsetof(struct workload, pairs_per_layout), NULL},
    {0},
};

static bool read_workload(void *into, const struct value *value, struct error *err)
{
    struct target *target = into;
    struct workload *workload = ARRAY_PUSH(target->workloads, target->workload_count);
    *workload = (struct workload){
        .timeout_s = DEFAULT_TIMEOUT_S, .check_output = true, .line = value->node->line};
    if (!keys_read(workload, workload_keys, "a workload", value, err))
        return false;
    for (const struct workload *other = target->workloads; other < workload; other++)
        if (text_equal(other->name, workload->name))
            return value_error(value, err, "line %zu has a workload '%s' already (rename one)",
                               other->line, workload->name);
    return true;
}

static bool read_workloads(void *into, const struct value *value, struct error *err)
{
    return read_each(into, read_workload, value, err);
}

static const struct key target_keys[] = {
    {"name", value_name, offsetof(struct target, name), "lua"},
    {"source", read_sources, 0, "{path: .}"},
    {"build", value_text, offsetof(struct target, build), "make"},
    {"workloads", read_workloads, 0, "[{name: main, run: ./prog}]"},
    {"train", value_text, offsetof(struct target, train), NULL},
    {"compiler", value_text, offsetof(struct target, compiler), NULL},
    {"cxx", value_text, offsetof(struct target, cxx), NULL},
    {"flags", value_flags, offsetof(struct target, flags), NULL},
    {"env", value_env, offsetof(struct target, env), NULL},
    {0},
};

/* The top level of one file. */
struct header {
    char *name;
    char *compiler;
    char *cxx;
    struct strlist flags;
    struct value targets;
    char *dir;
    struct suite *suite;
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

static const struct key header_keys[] = {
    {"name", value_text, offsetof(struct header, name), NULL},
    {"targets", defer, offsetof(struct header, targets), "[...]"},
    {"compiler", value_text, offsetof(struct header, compiler), NULL},
    {"cxx", value_text, offsetof(struct header, cxx), NULL},
    {"flags", value_flags, offsetof(struct header, flags), NULL},
    {0},
};

static bool read_target(void *into, const struct value *value, struct error *err)
{
    const struct header *header = into;
    struct target *target = ARRAY_PUSH(header->suite->targets, header->suite->count);
    target->file = xstrdup(value->document->path);
    target->line = value->node->line;
    target->dir = xstrdup(header->dir);
    strlist_extend(&target->flags, &header->flags);
    if (!keys_read(target, target_keys, "a target", value, err))
        return false;
    if (!target->compiler) {
        target->compiler = xstrdup(header->compiler);
        if (!target->cxx)
            target->cxx = xstrdup(header->cxx);
    }
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct target *)a)->name, ((const struct target *)b)->name);
}

static void keep(void *borrowed)
{
    (void)borrowed;
}

static bool check_names(const struct suite *suite, struct error *err)
{
    void *seen = NULL;
    bool ok = true;
    for (size_t i = 0; i < suite->count && ok; i++) {
        const struct target *target = &suite->targets[i];
        const struct target *const *first = tsearch(target, &seen, by_name);
        if (first && *first != target)
            ok =
                error_set(err, "%s:%zu: %s:%zu has a target '%s' already (rename one)",
                          target->file, target->line, (*first)->file, (*first)->line, target->name);
    }
    tdestroy(seen, keep);
    return ok;
}

static bool load_file(struct suite *suite, const char *path, struct error *err)
{
    AUTO(document) document = {0};
    if (!document_load(&document, path, err))
        return false;
    AUTO_FREE char *dir = path_dir(path);
    AUTO(header) header = {.suite = suite, .dir = realpath(dir, NULL)};
    if (!header.dir)
        return error_errno(err, "cannot resolve %s", dir);
    struct value root = {&document, "suite", document.root};
    return keys_read(&header, header_keys, "a suite", &root, err) &&
           read_each(&header, read_target, &header.targets, err);
}

static bool load_folder(struct suite *suite, const char *path, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(path, &names, err))
        return false;
    size_t before = suite->count;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *file = path_join(path, names.items[i]);
        if (text_ends_with(file, ".yaml") && !load_file(suite, file, err))
            return false;
    }
    return suite->count > before ||
           error_set(err, "%s holds no suite (no file ends in .yaml)", path);
}

bool suite_load(struct suite *suite, const char *path, struct error *err)
{
    return (path_is_dir(path) ? load_folder(suite, path, err) : load_file(suite, path, err)) &&
           check_names(suite, err);
}
