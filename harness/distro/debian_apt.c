#include "harness/distro/debian_apt.h"

#include <stdio.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/distro/common.h"
#include "harness/distro/debian_series.h"
#include "harness/distro/debian_sources.h"
#include "harness/files/tree.h"
#include "harness/process/interrupt.h"
#include "harness/tool/command.h"

/* A private state of apt in the cache, for one set of repositories. */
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

/* @repositories is the text of a sources.list, or NULL for this system's repositories. */
static bool apt_open(struct apt *apt, const struct source_package *package,
                     const char *repositories, struct error *err)
{
    AUTO(strlist) lines = {0};
    if (!repositories && !apt_own_sources(&lines, err))
        return false;
    AUTO_FREE char *own = strlist_join(&lines, "\n");
    AUTO_FREE char *sources = text_replace(repositories ? repositories : own, "deb ", "deb-src ");
    apt->dir = cache_path(package->cache, "downloads", sources);
    apt->config = path_join(apt->dir, "apt.conf");
    AUTO_FREE char *list = path_join(apt->dir, "sources.list");
    AUTO_FREE char *partial = path_join(apt->dir, "lists/partial");
    /* The system's hooks would act on the system's files. A local repository's files are copied,
     * since links to them would break when it changes. Acquire::Source-Symlinks would do that too,
     * but it makes apt hang on a mirror+file: source. The lists are only ever read from start to
     * end, so they can stay compressed. */
    AUTO_FREE char *config = text_replace("Dir::Etc::SourceList \"@/sources.list\";\n"
                                          "Dir::Etc::SourceParts \"/dev/null\";\n"
                                          "Dir::State::Lists \"@/lists\";\n"
                                          "Dir::Cache \"@\";\n"
                                          "Dir::Bin::Methods::file \"/usr/lib/apt/methods/copy\";\n"
                                          "Acquire::IndexTargets::deb-src::Sources {\n"
                                          "  KeepCompressed true; KeepCompressedAs zst; };\n"
                                          "APT::Compressor::zstd::CompressArg { \"-1\"; };\n"
                                          "#clear APT::Update::Pre-Invoke;\n"
                                          "#clear APT::Update::Post-Invoke;\n"
                                          "#clear APT::Update::Post-Invoke-Success;\n",
                                          "@", apt->dir);
    return cache_lock(apt->dir, &apt->lock, "fetching a source package", package->observer, err) &&
           dir_create(partial, err) && file_write(list, sources, err) &&
           file_write(apt->config, config, err);
}

/* Refreshes the lists once a day. Old lists will do offline, so a @failure stops nothing. */
static void apt_update(const struct apt *apt, const struct source_package *package,
                       struct error *failure)
{
    AUTO_FREE char *stamp = path_join(apt->dir, "updated");
    if (download_is_fresh(stamp))
        return;
    observer_note(package->observer, "fetching the lists of source packages");
    struct command update = {
        .argv = ARGV("apt-get", "-c", apt->config, "-o", "APT::Update::Error-Mode=any", "update")};
    if (command_run(&update, failure))
        file_write(stamp, "lists are refreshed a day after this file's time\n", failure);
}

/* Lists the versions of the source package @name, the newest first. */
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
        if (strlist_has(versions, version))
            continue;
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
}

static bool download(struct source_package *package, const struct apt *apt, const char *name,
                     const char *version, struct error *err)
{
    AUTO_FREE char *request = xasprintf("%s=%s", name, version);
    AUTO_FREE char *dir = path_join(apt->dir, request);
    AUTO_FREE char *scratch = xasprintf("%s.new", dir);
    if (!path_is_dir(dir)) {
        observer_note(package->observer, "downloading %s %s", name, version);
        struct command get = {.argv = ARGV("apt-get", "-c", apt->config, "-qq", "source",
                                           "--download-only", "--only-source", request),
                              .dir = scratch};
        if (!tree_reset(scratch, err))
            return false;
        if (!command_run(&get, err))
            return error_set(err,
                             "%s\n    If the mirror lacks it, try another mirror, or another "
                             "release, as with --root %s",
                             err->text, release_to_suggest());
        if (rename(scratch, dir) != 0)
            return error_errno(err, "cannot move %s", scratch);
    }
    AUTO(strlist) found = {0};
    dir_find(&found, dir, "*.dsc");
    if (!found.count)
        return error_set(err, "apt left no .dsc file in %s", dir);
    string_replace(&package->file, xstrdup(found.items[found.count - 1]));
    string_replace(&package->version, xstrdup(version));
    return true;
}

/* A listed version can be gone from the mirror while an older one is still there. Once another
 * has been taken in its place, the missing version is not asked for again for a day. */
static bool download_any(struct source_package *package, const struct apt *apt, const char *name,
                         const struct strlist *versions, struct error *err)
{
    AUTO(strlist) stamps = {0};
    for (size_t i = 0; i < versions->count && !interrupt_signal(); i++) {
        AUTO_FREE char *stamp = xasprintf("%s/%s=%s.gone", apt->dir, name, versions->items[i]);
        if ((i + 1 < versions->count || package->has_alternative) && download_is_fresh(stamp)) {
            error_format(err, "it failed to download within the last day");
            continue;
        }
        if (!download(package, apt, name, versions->items[i], err)) {
            strlist_add(&stamps, stamp);
            continue;
        }
        for (size_t j = 0; j < stamps.count; j++)
            if (!file_write(stamps.items[j], "tried again a day after this file's time\n", err))
                return false;
        return true;
    }
    return false;
}

/* A NULL @version means the newest that can be downloaded. A cached one need not be listed. */
static bool download_from(struct source_package *package, const char *repositories,
                          const char *version, struct error *err)
{
    AUTO(apt) apt = {.lock = -1};
    if (!apt_open(&apt, package, repositories, err))
        return false;
    cache_note_use(apt.dir, "source packages from apt, and their lists", NULL);
    struct error update_failure = {0};
    apt_update(&apt, package, &update_failure);
    AUTO_FREE char *asked =
        xstrndup(package->source->location, strcspn(package->source->location, "="));
    AUTO_FREE char *name = debian_series_member(asked, version, apt.dir);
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
    if (update_failure.text[0])
        error_format(err, "cannot fetch the lists of source packages: %s", update_failure.text);
    else
        error_format(err,
                     "there is no source package '%s' ('apt-cache showsrc' or 'apt-cache "
                     "show' names the source of a binary package)",
                     name);

    if (!download_any(package, &apt, name, &versions, err))
        return false;
    if (!text_equal(name, asked))
        string_replace(&package->member, xstrdup(name));
    if (!version && update_failure.text[0])
        package->stale = "the lists of source packages cannot be fetched";
    else if (!text_equal(package->version, versions.items[0]))
        package->stale = "the newest version that is listed cannot be downloaded";
    return true;
}

/* A source that another release lacks is looked for in this system's repositories. If they lack it
 * too, the error is that of the other release, which the user asked for. */
static bool download_version(struct source_package *package, const char *version, struct error *err)
{
    struct error not_here;
    if (download_from(package, package->repositories, version, err))
        return true;
    if (!package->repositories || !download_from(package, NULL, version, &not_here))
        return false;
    observer_note(
        package->observer, "%s: its root's release %s, so this system's %s is built there",
        package->source->location,
        version ? "lacks the version that is wanted" : "has no source to be had", package->version);
    return true;
}

bool apt_download_source(struct source_package *package, struct error *err)
{
    const char *pin = strchr(package->source->location, '='),
               *preferred = package->source->preferred;
    if (pin)
        return download_version(package, pin + 1, err);
    return (preferred && download_version(package, preferred, err)) ||
           download_version(package, NULL, err);
}
