/* The keys of a target's sources. */
#include <ctype.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/suite/target.h"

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

const struct key source_keys[] = {
    {"path", read_location, 0, NULL,
     "a folder, relative to the suite. Its .git, studies and caches are skipped"},
    {"archive", read_location, 0, NULL, "a tar or zip file, or its URL"},
    {"git", read_location, 0, NULL, "a URL or a folder"},
    {"debian", read_location, 0, NULL,
     "a source package, as NAME or NAME=VERSION (default: the newest that downloads). It needs no "
     "deb-src lines"},
    {"srpm", read_location, 0, NULL, "a file, a URL, or a name for 'dnf download --source'"},
    {"sha256", read_sha256, offsetof(struct source, sha256), NULL,
     "required for an archive, and for the URL of an srpm. A wrong one fails the target without "
     "trying its alternatives"},
    {"ref", value_text, offsetof(struct source, ref), NULL,
     "a branch, tag or commit of git (default HEAD)"},
    {"patches", value_bool, offsetof(struct source, patches), NULL,
     "true applies the patches of debian or srpm. Otherwise they give the upstream source, so that "
     "one build script serves both"},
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

bool target_read_sources(void *into, const struct value *value, struct error *err)
{
    return value->node->kind == NODE_LIST ? value_list(into, read_source, value, err)
                                          : read_source(into, value, err);
}
