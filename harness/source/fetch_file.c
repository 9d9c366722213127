/* Sources that arrive as one file: archives and source RPMs. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/distro/package_file.h"
#include "harness/files/tree.h"
#include "harness/process/command.h"
#include "harness/process/env.h"
#include "harness/sandbox/home.h"
#include "harness/source/fetch.h"

static bool verify(struct fetch *fetch, const char *path, struct error *err)
{
    char **actual = &fetch->result->record.sha256;
    string_replace(actual, NULL);
    if (!hash_of_file(path, actual, err))
        return false;
    const char *expected = fetch->source->sha256;
    fetch->tampered = expected && !text_equal(expected, *actual);
    return !fetch->tampered ||
           error_set(err,
                     "wrong checksum: its sha256 is %s, but the suite says %s (find out why "
                     "before you change the suite)",
                     *actual, expected);
}

static bool download(struct fetch *fetch, char **path, struct error *err)
{
    *path = cache_path(fetch->cache, "downloads", fetch->source->sha256);
    AUTO_CLOSE int lock = -1;
    if (!cache_lock(*path, &lock, true, err))
        return false;
    if (path_exists(*path) && verify(fetch, *path, err))
        return true;
    fetch->tampered = false;
    observer_note(fetch->observer, "downloading %s", fetch->result->record.location);
    struct command curl = {.argv = ARGV("curl", "--fail", "--silent", "--show-error", "--location",
                                        "--globoff", "--connect-timeout", "30", "--speed-time",
                                        "60", "--output", *path, "--url", fetch->source->location)};
    if (command_run(&curl, err) && verify(fetch, *path, err))
        return true;
    unlink(*path);
    return false;
}

static bool obtain(struct fetch *fetch, char **path, struct error *err)
{
    if (strstr(fetch->source->location, "://"))
        return download(fetch, path, err);
    *path = path_join(fetch->suite_dir, fetch->source->location);
    return verify(fetch, *path, err);
}

/* The folder that @dir holds, if that is all it holds; otherwise @dir. */
static bool enter_only_folder(const char *dir, char **inner, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!dir_list(dir, &names, err))
        return false;
    size_t count = 0;
    AUTO_FREE char *last = NULL;
    for (size_t i = 0; i < names.count; i++)
        if (!text_ends_with(names.items[i], "SPECPARTS") &&
            !text_equal(names.items[i], "rpmbuild.env")) {
            count++;
            string_replace(&last, path_join(dir, names.items[i]));
        }
    struct stat info;
    bool single = count == 1 && lstat(last, &info) == 0 && S_ISDIR(info.st_mode);
    string_replace(inner, xstrdup(single ? last : dir));
    return true;
}

static bool unpack_archive(const struct fetch *fetch, const char *file, const char *scratch,
                           char **root, struct error *err)
{
    (void)fetch;
    const char *const *tar =
        ARGV("tar", "--extract", "--no-same-owner", "--no-same-permissions", "--file", file);
    const char *const *unzip = ARGV("unzip", "-q", file);
    struct command command = {.argv = file_has_magic(file, "PK\3\4") ? unzip : tar, .dir = scratch};
    return command_run(&command, err) && enter_only_folder(scratch, root, err);
}

bool fetch_archive(struct fetch *fetch, struct error *err)
{
    AUTO_FREE char *path = NULL;
    return obtain(fetch, &path, err) && fetch_unpack(fetch, unpack_archive, path, err);
}

/* The spec with its sources and patches, as rpmbuild takes them. */
static bool unpack_srpm_files(const struct fetch *fetch, const char *file, const char *scratch,
                              char **root, struct error *err)
{
    (void)fetch;
    *root = path_join(scratch, "files");
    return package_file_unpack(file, *root, err);
}

static char *query_srpm(const char *file, const char *format)
{
    return command_output(
        ARGV("rpm", "--query", "--nosignature", "--queryformat", format, "--package", file));
}

/* %prep cannot be run without its patches: it may apply them through git, and its later steps rely
 * on them. The header lists the sources from the last to the first. */
static bool unpack_srpm_upstream(const struct fetch *fetch, const char *file, const char *scratch,
                                 char **root, struct error *err)
{
    AUTO_FREE char *names = query_srpm(file, "[/%{SOURCE}]");
    AUTO_FREE char *files = NULL;
    if (!unpack_srpm_files(fetch, file, scratch, &files, err))
        return false;
    AUTO_FREE char *first = path_join(files, path_base(names ? names : ""));
    AUTO_FREE char *upstream = path_join(scratch, "upstream");
    return (dir_create(upstream, err) && unpack_archive(fetch, first, upstream, root, err)) ||
           error_set(err, "its first source is no archive (add 'patches: true'): %s", err->text);
}

static bool unpack_srpm_prepared(const struct fetch *fetch, const char *file, const char *scratch,
                                 char **root, struct error *err)
{
    (void)fetch;
    AUTO_FREE char *top = xasprintf("_topdir %s", scratch);
    AUTO_FREE char *database = xasprintf("_dbpath %s/db", scratch);
    AUTO_FREE char *temporary = xasprintf("_tmppath %s", scratch);
    AUTO_FREE char *built = path_join(scratch, "BUILD");
    /* %prep is the package's own script. */
    AUTO(home) home = home_in(scratch);
    AUTO(strlist) env = {0};
    env_inherit(&env);
    home_export(&home, &env);
    struct command command = {.argv = ARGV("rpmbuild", "-rp", "--nodeps", "--define", top,
                                           "--define", database, "--define", temporary, file),
                              .env = &env,
                              .package = "rpm-build (Debian: rpm)"};
    if (!home_create(&home, err) || !command_run(&command, err) ||
        !enter_only_folder(built, root, err))
        return false;
    /* From version 4.20, rpm adds a level. */
    return !text_ends_with(*root, "-build") || enter_only_folder(*root, root, err);
}

#define SRPM_VERSION "%{VERSION}-%{RELEASE}"

/* Asks dnf for the source of the package @name, unless the cache has it: from the last day, or with
 * @lasting from any. */
static bool download_srpm(const struct fetch *fetch, const char *name, bool lasting, char **path,
                          struct error *err)
{
    AUTO_FREE char *key = xasprintf("srpm %s", name);
    string_replace(path, cache_path(fetch->cache, "downloads", key));
    AUTO_FREE char *scratch = xasprintf("%s.new", *path);
    AUTO_CLOSE int lock = -1;
    if (!cache_lock(*path, &lock, true, err))
        return false;
    if (lasting ? path_exists(*path) : fetch_is_fresh(*path))
        return true;
    AUTO(strlist) names = {0};
    struct command dnf = {.argv = ARGV("dnf", "download", "--source", "--destdir", scratch, name)};
    bool ok = tree_reset(scratch, err) && command_run(&dnf, err) &&
              dir_list(scratch, &names, err) &&
              (names.count || error_set(err, "dnf found no source package"));
    if (ok) {
        AUTO_FREE char *newest = path_join(scratch, names.items[names.count - 1]);
        ok = rename(newest, *path) == 0 || error_errno(err, "cannot move %s", newest);
    }
    if (!ok && path_exists(*path))
        fetch_note_stale(fetch, "dnf cannot download it");
    return ok || path_exists(*path);
}

/* The cache keeps each version that was fetched, since a study of it can only go on with that, and
 * the repositories drop it at the next update. */
static bool obtain_by_name(struct fetch *fetch, char **path, struct error *err)
{
    const struct source *source = fetch->source;
    AUTO_FREE char *preferred =
        source->preferred ? xasprintf("%s-%s", source->location, source->preferred) : NULL;
    if (preferred && download_srpm(fetch, preferred, true, path, err))
        return verify(fetch, *path, err);
    if (!download_srpm(fetch, source->location, false, path, err))
        return false;
    AUTO_FREE char *version = query_srpm(*path, SRPM_VERSION);
    AUTO_FREE char *key = xasprintf("srpm %s-%s", source->location, text_or_unknown(version));
    AUTO_FREE char *kept = cache_path(fetch->cache, "downloads", key);
    AUTO_CLOSE int lock = -1;
    return cache_lock(kept, &lock, true, err) && file_link(*path, kept, err) &&
           verify(fetch, *path, err);
}

bool fetch_srpm(struct fetch *fetch, struct error *err)
{
    const char *location = fetch->source->location;
    bool is_file = strchr(location, '/') || text_ends_with(location, ".rpm");
    AUTO_FREE char *path = NULL;
    if (!(is_file ? obtain(fetch, &path, err) : obtain_by_name(fetch, &path, err)))
        return false;
    fetch->result->record.version = query_srpm(path, SRPM_VERSION);
    AUTO_FREE char *patches = query_srpm(path, "[%{PATCH}]");
    bool bare = !fetch->source->patches && patches && *patches;
    fetch->form = fetch->source->packaged ? "files" : bare ? "upstream" : NULL;
    return fetch_unpack(fetch,
                        fetch->source->packaged ? unpack_srpm_files
                        : bare                  ? unpack_srpm_upstream
                                                : unpack_srpm_prepared,
                        path, err);
}
