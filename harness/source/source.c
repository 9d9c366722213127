#include "harness/source/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/files/redact.h"
#include "harness/files/tree.h"
#include "harness/process/interrupt.h"
#include "harness/source/fetch.h"

bool fetch_is_fresh(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && time(NULL) - info.st_mtime < 86400;
}

void fetch_note_stale(const struct fetch *fetch, const char *why)
{
    note_replace(&fetch->result->record.stale, NOTE(CODE_SOURCE_STALE, "message", why));
}

bool fetch_unpack(struct fetch *fetch, unpacker *unpack, const char *file, struct error *err)
{
    struct fetched *result = fetch->result;
    AUTO_FREE char *key = xasprintf("%s %s %d%s", result->record.kind, result->record.sha256,
                                    result->record.patched, fetch->form ? fetch->form : "");
    result->tree = cache_path(fetch->cache, "sources", key);
    AUTO_CLOSE int lock = -1;
    if (!cache_lock(result->tree, &lock, true, err))
        return false;
    if (path_is_dir(result->tree))
        return true;
    AUTO_FREE char *scratch = xasprintf("%s.new", result->tree);
    AUTO_FREE char *root = NULL;
    bool ok = tree_reset(scratch, err) && unpack(fetch, file, scratch, &root, err) &&
              (rename(root, result->tree) == 0 || error_errno(err, "cannot move %s", root));
    struct error ignored;
    tree_remove(scratch, &ignored);
    return ok;
}

static bool fetch_path(struct fetch *fetch, struct error *err)
{
    struct fetched *result = fetch->result;
    result->tree = path_join(fetch->suite_dir, fetch->source->location);
    if (!path_is_dir(result->tree))
        return error_set(err, "%s is not a folder", result->tree);
    return tree_hash(result->tree, &result->record.sha256, err);
}

static fetcher *const fetchers[SOURCE_KINDS] = {
    [SOURCE_PATH] = fetch_path,     [SOURCE_ARCHIVE] = fetch_archive, [SOURCE_GIT] = fetch_git,
    [SOURCE_DEBIAN] = fetch_debian, [SOURCE_SRPM] = fetch_srpm,
};

bool source_check(const struct target *target, struct error *err)
{
    const struct source *source = &target->sources[0];
    bool is_file = source->kind == SOURCE_ARCHIVE ||
                   (source->kind == SOURCE_SRPM && text_ends_with(source->location, ".rpm"));
    if (target->source_count > 1 || strstr(source->location, "://") ||
        !(is_file || source->kind == SOURCE_PATH))
        return true;
    AUTO_FREE char *path = path_join(target->dir, source->location);
    return (is_file ? path_is_file(path) : path_is_dir(path)) ||
           error_set(err, "%s:%zu: there is no %s %s ('%s' is relative to the suite file)",
                     target->file, source->line, is_file ? "file" : "folder", path,
                     source_kind_names[source->kind]);
}

/* A URL may carry a password, and studies get published. */
static char *public_location(const struct cache *cache, const char *location)
{
    AUTO_FREE char *public = redact_login(location);
    return cache_redact(cache, public);
}

bool source_fetch(struct fetched *fetched, const struct target *target, const char *repositories,
                  const struct cache *cache, const struct observer *observer, struct error *err)
{
    AUTO(strbuf) failures = {0};
    bool lost_repository = false;
    for (size_t i = 0; i < target->source_count && !interrupt_signal(); i++) {
        const struct source *source =
            &target->sources[(target->first_source + i) % target->source_count];
        fetched_release(fetched);
        fetched->record.kind = xstrdup(source_kind_names[source->kind]);
        fetched->record.location = public_location(cache, source->location);
        fetched->record.patched = source->patches;
        struct fetch fetch = {source,
                              target->dir,
                              repositories,
                              cache,
                              observer,
                              .result = fetched,
                              .has_alternative = i + 1 < target->source_count};
        if (fetchers[source->kind](&fetch, err)) {
            /* Other kinds of source are missing on some systems by design. */
            if (lost_repository)
                fetch_note_stale(&fetch, "its repository cannot be reached");
            if (i)
                observer_note(
                    observer, "%s: using its '%s' source%s%s, as there is %s", target->name,
                    fetched->record.kind, fetched->record.version ? " " : "",
                    fetched->record.version ? fetched->record.version : "", failures.data);
            return true;
        }
        lost_repository |= source->kind == SOURCE_GIT;
        bool repeats = i && strstr(failures.data, err->text);
        strbuf_printf(&failures, "%sno source from %s %s: %s", i ? "\n  and " : "",
                      fetched->record.kind, fetched->record.location,
                      repeats ? "the same" : err->text);
        if (fetch.tampered)
            break;
    }
    return error_set(err, "%s", strbuf_text(&failures));
}

void fetched_release(struct fetched *fetched)
{
    source_record_release(&fetched->record);
    string_replace(&fetched->tree, NULL);
}
