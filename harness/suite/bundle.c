#include "harness/suite/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/study/seal.h"
#include "harness/files/archive.h"
#include "harness/files/redact.h"
#include "harness/files/tree.h"
#include "harness/suite/bundled_inputs.h"
#include "harness/suite/locations.h"
#include "harness/suite/pack.h"

#define TICKETS_FILE "tickets.txt"

struct bundle {
    struct archive archive;
    struct bundle_contents *contents;
    const struct ticket_context *context;
    struct strlist names; /* of the inputs that were dealt with, as they are in the archive */
    size_t input_bytes;
};

static void bundle_release(struct bundle *bundle)
{
    archive_release(&bundle->archive);
    strlist_release(&bundle->names);
}

static bool add_file(struct bundle *bundle, const char *name, const char *path, struct error *err)
{
    AUTO(strbuf) content = {0};
    return file_read_limited(path, RECORD_FILE_MIB, &content, err) &&
           archive_add(&bundle->archive, name, &content, false, err);
}

/* Whatever else is in the study's folder is the user's. */
static bool add_study(struct bundle *bundle, const char *dir, struct error *err)
{
    AUTO(strlist) files = {0};
    AUTO_FREE char *folder = bundle_study_path(bundle->context, dir);
    if (!seal_list_files(&files, dir, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *path = path_join(dir, files.items[i]);
        AUTO_FREE char *name = path_join(folder, files.items[i]);
        if (!add_file(bundle, name, path, err))
            return false;
    }
    strlist_take(&bundle->contents->taken, xasprintf("the study %s (%zu files)", dir, files.count));
    return true;
}

static bool leave_out(struct bundle *bundle, const char *path, const char *why)
{
    AUTO_FREE char *line = xasprintf("%s (%s)", path, why);
    strlist_add_unique(&bundle->contents->left_out, line);
    return true;
}

static bool has_changed(const char *path, struct error *err)
{
    return error_set(err,
                     "%s has changed since it was measured, so no bundle was made (undo the "
                     "change, or measure again)",
                     path);
}

/* Adds the user's file at @path, unless it is too large or holds a secret. @sha256 may be NULL. */
static bool add_input(struct bundle *bundle, const char *name, const char *path, const char *sha256,
                      struct error *err)
{
    AUTO(strbuf) content = {0};
    struct stat info;
    if (stat(path, &info) != 0)
        return error_errno(err, "cannot examine %s", path);
    if (bundle->input_bytes + (size_t)info.st_size > (size_t)MAX_INPUT_MIB << 20)
        return leave_out(bundle, path, input_kind_objection(INPUT_LARGE));
    if (!file_read(path, &content, err))
        return false;
    struct hash hash;
    hash_init(&hash);
    hash_add(&hash, strbuf_text(&content), content.length);
    AUTO_FREE char *hex = hash_finish(&hash);
    if (sha256 && !text_equal(hex, sha256))
        return has_changed(path, err);
    if (pack_finds_secret(&content))
        return leave_out(bundle, path, input_kind_objection(INPUT_SECRET));
    bundle->input_bytes += content.length;
    strlist_take(&bundle->contents->taken, xasprintf("%s (%zu bytes)", path, content.length));
    return archive_add(&bundle->archive, name, &content, info.st_mode & S_IXUSR, err);
}

/* The inputs of one package in one study, as they are added. */
struct origin_folders {
    const struct repeat_study *own;
    char *inputs;          /* their folder in the archive */
    char *unpacked;        /* their folder here, if the study itself came in a bundle; or NULL */
    struct strlist suites; /* the folders in which the study's suite may be */
};

static void origin_folders_release(struct origin_folders *from)
{
    free(from->inputs);
    free(from->unpacked);
    strlist_release(&from->suites);
}

/* Returns the path of @place in the archive, or NULL if that has been dealt with. */
static char *claim_name(struct bundle *bundle, const struct origin_folders *from, const char *place)
{
    AUTO_FREE char *name = path_join(from->inputs, place);
    if (strlist_has(&bundle->names, name))
        return NULL;
    strlist_add(&bundle->names, name);
    return xstrdup(name);
}

/* Returns where the file or folder is that has that @place in a bundle, and that its author knew as
 * @location. A relative one starts in the suite's folder. */
static char *locate(const struct origin_folders *from, const char *place, const char *location)
{
    AUTO_FREE char *unpacked = from->unpacked ? path_join(from->unpacked, place) : NULL;
    return unpacked && path_exists(unpacked) ? xstrdup(unpacked)
                                             : locations_find_local(location, &from->suites);
}

static bool is_gone(const char *location, const struct origin_folders *from, struct error *err)
{
    return error_set(err,
                     "%s needs %s, which is not here, so no bundle was made (make it where the "
                     "study was measured, in the suite's folder if it has one)",
                     from->own->dir, location);
}

static bool add_listed(struct bundle *bundle, const struct origin_folders *from,
                       const struct input_record *file, struct error *err)
{
    AUTO_FREE char *stored = input_record_path(file);
    if (!stored)
        return error_set(err, "%s lists '%s', which is no path of an input", from->own->dir,
                         file->path);
    const char *in_suite = path_below(stored, "$SUITE");
    AUTO_FREE char *place = input_bundled_path(stored, from->own->target->name);
    AUTO_FREE char *name = claim_name(bundle, from, place);
    if (!name || (in_suite && pack_holds_file(from->own->recipe, in_suite)))
        return true;
    if (file->kind == INPUT_FOLDER)
        return archive_add(&bundle->archive, name, NULL, false, err);
    if (file->kind != INPUT_FILE || !file->sha256)
        return leave_out(
            bundle, file->path,
            input_kind_objection(file->kind == INPUT_FILE ? INPUT_PRIVATE : file->kind));
    AUTO_FREE char *path = locate(from, place, in_suite ? in_suite : stored);
    return path && path_is_file(path) ? add_input(bundle, name, path, file->sha256, err)
                                      : is_gone(file->path, from, err);
}

static bool add_workload(struct bundle *bundle, const struct origin_folders *from,
                         const struct workload_record *workload, struct error *err)
{
    const struct input_list *list = workload->inputs;
    AUTO_FREE char *others = xasprintf("other files that %s reads", workload->name);
    for (size_t i = 0; list && i < list->count; i++)
        if (!add_listed(bundle, from, &list->files[i], err))
            return false;
    if (list && list->unnamed)
        leave_out(bundle, others, "they are hidden, or named like keys");
    if (list ? list->incomplete : recipe_workdir(from->own->recipe) != NULL)
        leave_out(bundle, others, "there may be some that the study does not list");
    return true;
}

/* A local source folder, as it is walked. */
struct source_walk {
    struct bundle *bundle;
    const char *root, *name;
};

static bool add_source_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    const struct source_walk *walk = context;
    AUTO_FREE char *name = path_join(walk->name, entry->relative);
    AUTO_FREE char *real = realpath(entry->path, NULL);
    const char *real_name = real ? path_below(real, walk->root) : NULL;
    AUTO_FREE char *parent = path_dir(entry->relative);
    if (!text_equal(parent, ".") && private_file_is_at(parent))
        return true;
    if (private_file_is_at(entry->relative) || (real_name && private_file_is_at(real_name)))
        return leave_out(walk->bundle, entry->path, input_kind_objection(INPUT_PRIVATE));
    if (S_ISDIR(entry->info.st_mode))
        return archive_add(&walk->bundle->archive, name, NULL, false, err);
    return real_name && path_is_file(real)
               ? add_input(walk->bundle, name, entry->path, NULL, err)
               : leave_out(walk->bundle, entry->path, input_kind_objection(INPUT_LINK));
}

static bool add_source(struct bundle *bundle, const struct origin_folders *from,
                       const struct local_source *source, struct error *err)
{
    const char *location = source->location, *objection = source_objection(source->kind, location);
    AUTO_FREE char *what = xasprintf("%s, the source of %s", location, source->target);
    if (objection)
        return leave_out(bundle, what, objection);
    AUTO_FREE char *place = source_bundled_path(source->kind, location, source->target);
    AUTO_FREE char *name = claim_name(bundle, from, place);
    AUTO_FREE char *found = name ? locate(from, place, location) : NULL;
    AUTO_FREE char *path = found ? realpath(found, NULL) : NULL;
    AUTO_FREE char *hex = NULL;
    if (!name || !path)
        return !name || is_gone(location, from, err);
    if (!source->sha256)
        return leave_out(bundle, what, "the study never read it");
    if (!tree_hash(path, &hex, err) || !(text_equal(hex, source->sha256) || has_changed(path, err)))
        return false;
    size_t lacking = bundle->contents->left_out.count;
    if (!(path_is_dir(path) ? tree_walk_source(path, add_source_entry,
                                               &(struct source_walk){bundle, path, name}, err)
                            : add_input(bundle, name, path, hex, err)))
        return false;
    return lacking == bundle->contents->left_out.count ||
           leave_out(bundle, what, "it is not whole, so a replicate counts as of another source");
}

static bool add_inputs(struct bundle *bundle, const struct repeat_study *own, struct error *err)
{
    AUTO(cache) cache = CACHE_INIT;
    if (!cache_open(&cache, err))
        return false;
    AUTO_FREE char *study = bundle_study_path(bundle->context, own->dir);
    AUTO(origin_folders)
    from = {own, xasprintf("%s" BUNDLE_INPUTS_SUFFIX, study), bundled_inputs_folder(own->dir),
            locations_suite_folders(&cache, own->dir, &own->study->plan.suites)};
    /* Even a command that reads nothing needs its folder. */
    const char *workdir = recipe_workdir(own->recipe);
    struct input_record folder = {(char *)workdir, INPUT_FOLDER, 0, NULL};
    bool ok = !workdir || add_listed(bundle, &from, &folder, err);
    for (size_t i = 0; ok && i < own->source_count; i++)
        ok = add_source(bundle, &from, &own->sources[i], err);
    for (size_t w = 0; ok && w < own->workload_count; w++)
        ok = add_workload(bundle, &from, own->workloads[w], err);
    return ok;
}

static bool has_any(const struct study *study, const struct decision *chosen, size_t count)
{
    for (size_t t = 0; t < study->target_count; t++)
        for (size_t i = 0; i < count; i++)
            if (text_equal(study->targets[t].name, chosen[i].target->record->name))
                return true;
    return false;
}

static bool add_texts(struct bundle *bundle, const struct strbuf *tickets, struct error *err)
{
    const struct ticket_context *context = bundle->context;
    AUTO_FREE char *folder = bundle_folder(context);
    AUTO_FREE char *name = path_join(folder, TICKETS_FILE);
    AUTO_FREE char *policy = path_join(folder, BUNDLE_POLICY_FILE);
    strlist_add(&bundle->contents->taken, "the tickets, as " TICKETS_FILE);
    return archive_add(&bundle->archive, name, tickets, false, err) &&
           (!bundle_has_policy(context) ||
            add_input(bundle, policy, context->policy_file, NULL, err));
}

bool bundle_write(struct bundle_contents *contents, const struct evidence *evidence,
                  const struct ticket_context *context, const struct decision *chosen, size_t count,
                  const struct strbuf *tickets, struct error *err)
{
    AUTO(bundle) bundle = {.contents = contents, .context = context};
    bool ok =
        archive_create(&bundle.archive, context->bundle, err) && add_texts(&bundle, tickets, err);
    for (size_t i = 0; ok && i < evidence->count; i++)
        ok = !has_any(&evidence->sittings[i].study, chosen, count) ||
             add_study(&bundle, evidence->sittings[i].dir, err);
    for (size_t i = 0; ok && i < count; i++) {
        AUTO(repeat_studies) studies = repeat_studies_of(&chosen[i], context);
        for (size_t k = 0; ok && k < studies.count; k++)
            ok = studies.items[k].shipped || add_inputs(&bundle, &studies.items[k], err);
    }
    return ok && archive_finish(&bundle.archive, err);
}

void bundle_contents_release(struct bundle_contents *contents)
{
    strlist_release(&contents->taken);
    strlist_release(&contents->left_out);
}
