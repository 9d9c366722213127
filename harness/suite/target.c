#include "harness/suite/target.h"

#include <ctype.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/suite/workload.h"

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

const char *source_mistake(const struct source *source)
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

static bool read_sources(void *into, const struct value *value, struct error *err)
{
    return value->node->kind == NODE_LIST ? value_list(into, read_source, value, err)
                                          : read_source(into, value, err);
}

static bool read_workloads(void *into, const struct value *value, struct error *err)
{
    return value_list(into, workload_read, value, err);
}

static const struct key needs_keys[] = {
    {"apt", value_words, MANAGER_APT * sizeof(struct strlist), NULL},
    {"dnf", value_words, MANAGER_DNF * sizeof(struct strlist), NULL},
    {"pacman", value_words, MANAGER_PACMAN * sizeof(struct strlist), NULL},
    {0},
};

static bool read_needs(void *into, const struct value *value, struct error *err)
{
    if (value->node->kind == NODE_MAP)
        return keys_read(into, needs_keys, "'needs'", value, err);
    for (size_t i = 0; i < PACKAGE_MANAGERS; i++)
        if (!value_words((struct strlist *)into + i, value, err))
            return false;
    return true;
}

static bool read_packaging(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, packaging_names, value, err);
}

static const struct key training_keys[] = {
    {"run", value_text, offsetof(struct training, run), "./client $SOCKET"},
    {"server", value_text, offsetof(struct training, server), NULL},
    {"ready", value_text, offsetof(struct training, ready), NULL},
    {0},
};

static bool read_training(void *into, const struct value *value, struct error *err)
{
    struct training *training = into;
    string_replace(&training->server, NULL);
    return value->node->kind == NODE_MAP
               ? keys_read(training, training_keys, "a training", value, err)
               : value_text(&training->run, value, err);
}

/* For a key that the loader has dealt with. */
static bool skip(void *into, const struct value *value, struct error *err)
{
    (void)into, (void)value, (void)err;
    return true;
}

static const struct key target_keys[] = {
    {"name", value_name, offsetof(struct target, name), "lua"},
    {"like", skip, 0, NULL},
    {"source", read_sources, 0, NULL},
    {"build", value_text, offsetof(struct target, build), NULL},
    {"packaging", read_packaging, offsetof(struct target, packaging), NULL},
    {"workloads", read_workloads, 0, NULL},
    {"needs", read_needs, offsetof(struct target, needs), NULL},
    {"uses", value_words, offsetof(struct target, uses), NULL},
    {"flag_set", value_flag_set, offsetof(struct target, flag_set), NULL},
    {"train", read_training, offsetof(struct target, train), NULL},
    {"compiler", value_text, offsetof(struct target, compiler), NULL},
    {"cxx", value_text, offsetof(struct target, cxx), NULL},
    {"flags", value_flags, offsetof(struct target, flags), NULL},
    {"keep_own_flags", value_words, offsetof(struct target, keep_own_flags), NULL},
    {"env", value_env, offsetof(struct target, env), NULL},
    {0},
};

bool target_read(struct target *target, const struct value *value, struct error *err)
{
    if (node_get(value->node, "source"))
        target_drop_sources(target);
    if (node_get(value->node, "workloads"))
        target_drop_workloads(target);
    if (!keys_read(target, target_keys, "a target", value, err))
        return false;
    if (!target->source_count)
        return value_error(value, err, "a target needs 'source' (as in 'source: {path: .}')");
    if (!target->build && !target->packaging)
        return value_error(value, err, "a target needs 'build' (as in 'build: make')");
    for (size_t i = 0; target->packaging && i < target->source_count; i++) {
        if (target->sources[i].kind == SOURCE_SRPM)
            return value_error(value, err,
                               "'packaging: debian' cannot build an 'srpm' (remove one of them)");
        target->sources[i].patches = target->sources[i].kind == SOURCE_DEBIAN;
    }
    return true;
}
