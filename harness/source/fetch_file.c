/* Sources that arrive as one file: archives and source RPMs. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/source/fetch.h"
#include "harness/system/command.h"
#include "harness/system/tree.h"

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

static bool unpack_srpm(const struct fetch *fetch, const char *file, const char *scratch,
                        char **root, struct error *err)
{
    AUTO_FREE char *top = xasprintf("_topdir %s", scratch);
    AUTO_FREE char *database = xasprintf("_dbpath %s/db", scratch);
    AUTO_FREE char *temporary = xasprintf("_tmppath %s", scratch);
    AUTO_FREE char *built = path_join(scratch, "BUILD");
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "rpmbuild", "-rp", "--nodeps", "--define", top, "--define", database,
                "--define", temporary, file);
    /* Stands in for patch(1), and reads what it is piped so that the writer does not fail. */
    if (!fetch->source->patches)
        STRLIST_ADD(&argv, "--define", "__patch /bin/sh -c 'cat >/dev/null' patch");
    struct command command = {.argv = (const char *const *)argv.items,
                              .package = "rpm-build (Debian: rpm)"};
    if (!command_run(&command, err) || !enter_only_folder(built, root, err))
        return false;
    /* From version 4.20, rpm adds a level. */
    return !text_ends_with(*root, "-build") || enter_only_folder(*root, root, err);
}

/* Asks dnf for the source of the package that the location names. */
static bool obtain_by_name(struct fetch *fetch, char **path, struct error *err)
{
    const char *name = fetch->source->location;
    AUTO_FREE char *key = xasprintf("srpm %s", name);
    *path = cache_path(fetch->cache, "downloads", key);
    AUTO_FREE char *scratch = xasprintf("%s.new", *path);
    AUTO_CLOSE int lock = -1;
    if (!cache_lock(*path, &lock, true, err))
        return false;
    if (fetch_is_fresh(*path))
        return verify(fetch, *path, err);
    AUTO(strlist) names = {0};
    struct command dnf = {.argv = ARGV("dnf", "download", "--source", "--destdir", scratch, name)};
    bool ok = tree_reset(scratch, err) && command_run(&dnf, err) &&
              dir_list(scratch, &names, err) &&
              (names.count || error_set(err, "dnf found no source package"));
    if (ok) {
        AUTO_FREE char *newest = path_join(scratch, names.items[names.count - 1]);
        ok = rename(newest, *path) == 0 || error_errno(err, "cannot move %s", newest);
    }
    return (ok || path_exists(*path)) && verify(fetch, *path, err);
}

bool fetch_srpm(struct fetch *fetch, struct error *err)
{
    const char *location = fetch->source->location;
    bool is_file = strchr(location, '/') || text_ends_with(location, ".rpm");
    AUTO_FREE char *path = NULL;
    if (!(is_file ? obtain(fetch, &path, err) : obtain_by_name(fetch, &path, err)))
        return false;
    fetch->result->record.version =
        command_output(ARGV("rpm", "--query", "--nosignature", "--queryformat",
                            "%{VERSION}-%{RELEASE}", "--package", path));
    return fetch_unpack(fetch, unpack_srpm, path, err);
}
