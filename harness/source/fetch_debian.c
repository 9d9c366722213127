/* A Debian source package, through a private apt state: no root, and no change to the system. */
#include <stdio.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/distro/repositories.h"
#include "harness/files/tree.h"
#include "harness/process/command.h"
#include "harness/process/interrupt.h"
#include "harness/source/fetch.h"

struct apt {
    char *dir;
    char *config;
    int lock;
};

static void apt_release(struct apt *apt)
{
    string_replace(&apt->dir, NULL);
    string_replace(&apt->config, NULL);
    fd_close_at(&apt->lock);
}

static bool derive_sources(char **list, struct error *err)
{
    AUTO(strlist) lines = {0};
    if (!repositories_list(&lines, err))
        return false;
    AUTO_FREE char *joined = strlist_join(&lines, "\ndeb-src ");
    *list = xasprintf("deb-src %s", joined);
    return true;
}

/* With NULL for @repositories, the system's. */
static bool apt_open(struct apt *apt, const struct fetch *fetch, const char *repositories,
                     struct error *err)
{
    AUTO_FREE char *sources = repositories ? text_replace(repositories, "deb ", "deb-src ") : NULL;
    if (!sources && !derive_sources(&sources, err))
        return false;
    apt->dir = cache_path(fetch->cache, "downloads", sources);
    apt->config = path_join(apt->dir, "apt.conf");
    AUTO_FREE char *list = path_join(apt->dir, "sources.list");
    AUTO_FREE char *partial = path_join(apt->dir, "lists/partial");
    /* The system's hooks would act on the system's files. */
    AUTO_FREE char *config = text_replace("Dir::Etc::SourceList \"@/sources.list\";\n"
                                          "Dir::Etc::SourceParts \"/dev/null\";\n"
                                          "Dir::State::Lists \"@/lists\";\n"
                                          "Dir::Cache \"@\";\n"
                                          "#clear APT::Update::Pre-Invoke;\n"
                                          "#clear APT::Update::Post-Invoke;\n"
                                          "#clear APT::Update::Post-Invoke-Success;\n",
                                          "@", apt->dir);
    return cache_lock(apt->dir, &apt->lock, true, err) && dir_create(partial, err) &&
           file_write(list, sources, err) && file_write(apt->config, config, err);
}

/* Refreshes the lists once a day. Offline, old ones will do, so a failure is only noted. */
static void apt_update(const struct apt *apt, const struct fetch *fetch, struct error *failure)
{
    AUTO_FREE char *stamp = path_join(apt->dir, "updated");
    if (fetch_is_fresh(stamp))
        return;
    observer_note(fetch->observer, "fetching the lists of source packages");
    struct command update = {
        .argv = ARGV("apt-get", "-c", apt->config, "-o", "APT::Update::Error-Mode=any", "update")};
    if (command_run(&update, failure))
        file_write(stamp, "lists are refreshed a day after this file's time\n", failure);
}

static void insert_newest_first(struct strlist *versions, const char *version)
{
    if (strlist_has(versions, version))
        return;
    strlist_add(versions, version);
    for (char **at = versions->items + versions->count - 1; at > versions->items; at--) {
        AUTO_FREE char *newer =
            command_output(ARGV("dpkg", "--compare-versions", at[0], "gt", at[-1]));
        if (!newer)
            break;
        char *older = at[-1];
        at[-1] = at[0];
        at[0] = older;
    }
}

static void list_versions(struct strlist *versions, const struct apt *apt, const char *name)
{
    AUTO_FREE char *records =
        command_output(ARGV("apt-cache", "-c", apt->config, "showsrc", "--only-source", name));
    for (char *record = records, *next; record; record = next) {
        next = strstr(record, "\n\n");
        if (next)
            *next++ = '\0';
        const char *field = strstr(record, "\nVersion: ");
        if (!field || strstr(record, "\nExtra-Source-Only: yes"))
            continue;
        field += strlen("\nVersion: ");
        AUTO_FREE char *version = xstrndup(field, strcspn(field, "\n"));
        insert_newest_first(versions, version);
    }
}

static bool find_dsc(const char *dir, char **dsc, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(dir, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (text_ends_with(names.items[i], ".dsc"))
            string_replace(dsc, path_join(dir, names.items[i]));
    return *dsc || error_set(err, "apt left no .dsc file in %s", dir);
}

static bool download(const struct fetch *fetch, const struct apt *apt, const char *name,
                     const char *version, char **dsc, struct error *err)
{
    AUTO_FREE char *request = xasprintf("%s=%s", name, version);
    AUTO_FREE char *dir = path_join(apt->dir, request);
    AUTO_FREE char *scratch = xasprintf("%s.new", dir);
    if (path_is_dir(dir))
        return find_dsc(dir, dsc, err);
    observer_note(fetch->observer, "downloading %s %s", name, version);
    struct command get = {.argv = ARGV("apt-get", "-c", apt->config, "-qq", "source",
                                       "--download-only", "--only-source", request),
                          .dir = scratch};
    if (!tree_reset(scratch, err))
        return false;
    if (!command_run(&get, err))
        return error_set(err,
                         "%s\n    If the mirror lacks it, try another mirror, or another release, "
                         "as with --root trixie",
                         err->text);
    return (rename(scratch, dir) == 0 || error_errno(err, "cannot move %s", scratch)) &&
           find_dsc(dir, dsc, err);
}

/* A listed version can be gone from the mirror while an older one is still there. Once another has
 * stood in for it, it is not asked for again for a day. */
static bool download_any(struct fetch *fetch, const struct apt *apt, const char *name,
                         const struct strlist *versions, char **dsc, struct error *err)
{
    AUTO(strlist) stamps = {0};
    for (size_t i = 0; i < versions->count && !interrupt_signal(); i++) {
        AUTO_FREE char *stamp = xasprintf("%s/%s=%s.gone", apt->dir, name, versions->items[i]);
        if ((i + 1 < versions->count || fetch->has_alternative) && fetch_is_fresh(stamp)) {
            error_format(err, "it failed to download within the last day");
            continue;
        }
        if (!download(fetch, apt, name, versions->items[i], dsc, err)) {
            strlist_add(&stamps, stamp);
            continue;
        }
        fetch->result->record.version = xstrdup(versions->items[i]);
        for (size_t j = 0; j < stamps.count; j++)
            if (!file_write(stamps.items[j], "tried again a day after this file's time\n", err))
                return false;
        return true;
    }
    return false;
}

static bool unpack(const struct fetch *fetch, const char *dsc, const char *scratch, char **root,
                   struct error *err)
{
    *root = path_join(scratch, "tree");
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "dpkg-source", "--no-copy");
    if (!fetch->source->patches)
        strlist_add(&argv, "--skip-patches");
    STRLIST_ADD(&argv, "--extract", dsc, *root);
    return command_run(
        &(struct command){.argv = (const char *const *)argv.items, .package = "dpkg-dev"}, err);
}

/* With NULL for @version, the newest that can be had. A cached one need not be listed. */
static bool fetch_from(struct fetch *fetch, const char *repositories, const char *version,
                       struct error *err)
{
    AUTO(apt) apt = {.lock = -1};
    if (!apt_open(&apt, fetch, repositories, err))
        return false;
    struct error stale = {0};
    apt_update(&apt, fetch, &stale);
    AUTO_FREE char *name = xstrndup(fetch->source->location, strcspn(fetch->source->location, "="));
    AUTO(strlist) versions = {0};
    AUTO_FREE char *kept = version ? xasprintf("%s/%s=%s", apt.dir, name, version) : NULL;
    if (kept && path_is_dir(kept))
        strlist_add(&versions, version);
    else
        list_versions(&versions, &apt, name);
    if (version && versions.count) {
        if (!strlist_has(&versions, version))
            return error_set(err, "the repositories do not list that version (their newest is %s)",
                             versions.items[0]);
        strlist_release(&versions);
        strlist_add(&versions, version);
    }
    if (stale.text[0])
        error_format(err, "cannot fetch the lists of source packages: %s", stale.text);
    else
        error_format(err,
                     "there is no source package '%s' ('apt-cache showsrc' or 'apt-cache "
                     "show' names the source of a binary package)",
                     name);

    struct source_record *record = &fetch->result->record;
    AUTO_FREE char *dsc = NULL;
    if (!download_any(fetch, &apt, name, &versions, &dsc, err))
        return false;
    if (!version && stale.text[0])
        fetch_note_stale(fetch, "the lists of source packages cannot be fetched");
    else if (!text_equal(record->version, versions.items[0]))
        fetch_note_stale(fetch, "the newest version that is listed cannot be downloaded");
    return hash_of_file(dsc, &record->sha256, err) && fetch_unpack(fetch, unpack, dsc, err);
}

/* What another release lacks may be had from this system's. If not, the first reason stands. */
static bool fetch_version(struct fetch *fetch, const char *version, struct error *err)
{
    struct error not_here;
    if (fetch_from(fetch, fetch->repositories, version, err))
        return true;
    if (!fetch->repositories || fetch->result->record.version ||
        !fetch_from(fetch, NULL, version, &not_here))
        return false;
    observer_note(fetch->observer, "%s: its root's release %s, so this system's %s is built there",
                  fetch->source->location,
                  version ? "lacks the version that is wanted" : "has no source to be had",
                  fetch->result->record.version);
    return true;
}

bool fetch_debian(struct fetch *fetch, struct error *err)
{
    const char *pin = strchr(fetch->source->location, '='), *preferred = fetch->source->preferred;
    if (pin)
        return fetch_version(fetch, pin + 1, err);
    return (preferred && fetch_version(fetch, preferred, err)) ||
           (!fetch->result->record.version && fetch_version(fetch, NULL, err));
}
