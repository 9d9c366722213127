#include "analysis/audit/saved.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/record.h"
#include "analysis/base/text.h"

static const struct saved_harm unknown_harm = {false, false, NAN, NAN, NAN, NAN, NAN};

static void take_most(double *most, const json *item, const char *key)
{
    *most = fmax(*most, json_as_number(json_get(item, key)));
}

static void add_harm(struct saved_audits *audits, const char *name, const json *item, bool is_live)
{
    size_t place = index_get_or_set(&audits->places, name, audits->count);
    if (place == audits->count)
        *ARRAY_PUSH(audits->harms, audits->count) = unknown_harm;
    struct saved_harm *harm = &audits->harms[place];
    if (is_live) {
        take_most(&harm->through_pct, item, "through_pct");
        take_most(&harm->broken_pct, item, "broken_pct");
        take_most(&harm->blocked_pct, item, "blocked_pct");
    } else {
        take_most(&harm->loaded_by, item, "loaded_by");
        take_most(&harm->loaded_by_packages, item, "loaded_by_packages");
    }
}

static void add_under_each_name(struct saved_audits *audits, const json *item, bool is_live)
{
    JSON_EACH (package, json_get(item, "packages"))
        if (json_as_string(package))
            add_harm(audits, json_as_string(package), item, is_live);
    const char *const paths[] = {json_as_string(json_get(item, "source")),
                                 json_as_string(json_get(item, "name"))};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i])
            add_harm(audits, path_base(paths[i]), item, is_live);
}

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
    bool *has_kind = is_live ? &audits->has_live : &audits->has_at_rest;
    if (*has_kind)
        return error_set(
            err, "%s is a second audit of its kind (give one live audit, one at rest, or both)",
            path);
    *has_kind = true;
    JSON_EACH (item, json_get(root, is_live ? "sources" : "packages"))
        add_under_each_name(audits, item, is_live);
    return true;
}

bool saved_audits_load(struct saved_audits *audits, const struct strlist *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!load(audits, paths->items[i], err))
            return false;
    return true;
}

struct saved_harm saved_audits_harm(const struct saved_audits *audits, const char *name)
{
    size_t place = index_get(&audits->places, name);
    struct saved_harm harm = place < audits->count ? audits->harms[place] : unknown_harm;
    harm.audited = audits->has_live || audits->has_at_rest;
    harm.named = !isnan(harm.through_pct) || !isnan(harm.loaded_by);
    return harm;
}

void saved_audits_release(struct saved_audits *audits)
{
    free(audits->harms);
    index_release(&audits->places);
}
