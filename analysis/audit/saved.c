#include "analysis/audit/saved.h"

#include <math.h>

#include "analysis/base/file.h"
#include "analysis/base/record.h"
#include "analysis/base/text.h"

static bool load(struct saved_audits *audits, const char *path, struct error *err)
{
    AUTO(strbuf) bytes = {0};
    if (!file_read_limited(path, RECORD_FILE_MIB, &bytes, err))
        return false;
    AUTO_FREE char *text = text_decode(strbuf_text(&bytes), bytes.length);
    AUTO_JSON json *root = NULL;
    if (!json_parse_within(text, RECORD_TREE_MIB, &root, err))
        return error_context(err, "%s is not what 'fpab audit --format json' prints", path);
    bool is_live =
        json_is_array(json_get(root, "unwinders")) && json_is_array(json_get(root, "sources"));
    if (!is_live && !json_is_array(json_get(root, "packages")))
        return error_set(err, "%s is not what 'fpab audit --format json' prints", path);
    if (json_as_number(json_get(root, "format")) > 1)
        return error_set(err, "%s is an audit in a newer format: use a newer fpab", path);
    json **slot = is_live ? &audits->live : &audits->at_rest;
    if (*slot)
        return error_set(
            err, "%s is a second audit of its kind (give one live audit, one at rest, or both)",
            path);
    *slot = root;
    root = NULL;
    return true;
}

bool saved_audits_load(struct saved_audits *audits, const struct strlist *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!load(audits, paths->items[i], err))
            return false;
    return true;
}

static bool is_named(const json *item, const char *name)
{
    JSON_EACH (package, json_get(item, "packages"))
        if (text_equal(json_as_string(package), name))
            return true;
    const char *source = json_as_string(json_get(item, "source")),
               *own = json_as_string(json_get(item, "name"));
    return (source && text_equal(path_base(source), name)) ||
           (own && text_equal(path_base(own), name));
}

static void take_most(double *most, const json *item, const char *key)
{
    *most = fmax(*most, json_as_number(json_get(item, key)));
}

struct saved_harm saved_audits_harm(const struct saved_audits *audits, const char *name)
{
    struct saved_harm harm = {audits->live || audits->at_rest, false, NAN, NAN, NAN, NAN, NAN};
    JSON_EACH (source, json_get(audits->live, "sources"))
        if (is_named(source, name)) {
            take_most(&harm.through_pct, source, "through_pct");
            take_most(&harm.broken_pct, source, "broken_pct");
            take_most(&harm.blocked_pct, source, "blocked_pct");
        }
    JSON_EACH (package, json_get(audits->at_rest, "packages"))
        if (is_named(package, name)) {
            take_most(&harm.loaded_by, package, "loaded_by");
            take_most(&harm.loaded_by_packages, package, "loaded_by_packages");
        }
    harm.named = !isnan(harm.through_pct) || !isnan(harm.loaded_by);
    return harm;
}

void saved_audits_release(struct saved_audits *audits)
{
    json_free_at(&audits->live);
    json_free_at(&audits->at_rest);
}
