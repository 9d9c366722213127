/* A commit of a git repository, through a cached mirror. */
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/source/fetch.h"
#include "harness/system/command.h"
#include "harness/system/env.h"
#include "harness/system/tree.h"

static bool git(const char *const *argv, char **output, struct error *err)
{
    AUTO(strlist) env = {0};
    env_inherit(&env);
    env_set(&env, "GIT_TERMINAL_PROMPT", "0");
    return command_run(&(struct command){.argv = argv, .env = &env, .output = output}, err);
}

static bool resolve(const char *mirror, const char *ref, char **commit, struct error *err)
{
    AUTO_FREE char *revision = xasprintf("%s^{commit}", ref);
    string_replace(commit, NULL);
    return git(ARGV("git", "--git-dir", mirror, "rev-parse", "--verify", "--quiet", revision),
               commit, err) ||
           error_set(err, "it has no branch, tag or commit '%s' (check 'ref')", ref);
}

/* Fetching moves a mirror's branches, but leaves its HEAD on the one that it was cloned with. */
static bool fetch_all(const char *mirror, const char *ref, struct error *err)
{
    return git(ARGV("git", "--git-dir", mirror, "fetch", "--quiet", "--prune"), NULL, err) &&
           (!text_fits("@(HEAD|@)?([~^]*)", ref) ||
            (git(ARGV("git", "--git-dir", mirror, "fetch", "--quiet", "origin", "HEAD"), NULL,
                 err) &&
             git(ARGV("git", "--git-dir", mirror, "update-ref", "--no-deref", "HEAD", "FETCH_HEAD"),
                 NULL, err)));
}

static bool update_mirror(const struct fetch *fetch, const char *url, const char *mirror,
                          const char *ref, struct error *err)
{
    AUTO_FREE char *commit = NULL;
    AUTO_FREE char *head = path_join(mirror, "HEAD");
    if (!path_exists(head))
        return tree_remove(mirror, err) &&
               git(ARGV("git", "clone", "--quiet", "--mirror", "--", url, mirror), NULL, err);
    /* A commit's own name cannot have moved. */
    bool known = resolve(mirror, ref, &commit, err);
    if ((known && text_equal(commit, ref)) || fetch_all(mirror, ref, err))
        return true;
    if (known)
        observer_note(fetch->observer, "cannot reach %s: using '%s' as it was last fetched",
                      fetch->result->record.location, ref);
    return known;
}

/* A checkout, unlike `git archive`, keeps files marked export-ignore and can add submodules. */
static bool unpack(const struct fetch *fetch, const char *mirror, const char *scratch, char **root,
                   struct error *err)
{
    *root = path_join(scratch, "tree");
    AUTO_FREE char *modules = path_join(*root, ".gitmodules");
    AUTO_FREE char *repository = path_join(*root, ".git");
    AUTO_FREE char *url =
        command_output(ARGV("git", "--git-dir", mirror, "config", "remote.origin.url"));
    if (!git(ARGV("git", "clone", "--quiet", "--no-checkout", "--shared", mirror, *root), NULL,
             err) ||
        !git(ARGV("git", "-C", *root, "checkout", "--quiet", fetch->result->record.version), NULL,
             err))
        return false;
    if (path_exists(modules) && url &&
        !(git(ARGV("git", "-C", *root, "remote", "set-url", "origin", url), NULL, err) &&
          git(ARGV("git", "-C", *root, "submodule", "update", "--init", "--recursive"), NULL, err)))
        return false;
    return tree_remove(repository, err);
}

bool fetch_git(struct fetch *fetch, struct error *err)
{
    const char *location = fetch->source->location;
    const char *ref = fetch->source->ref ? fetch->source->ref : "HEAD";
    const char *preferred = fetch->source->preferred;
    AUTO_FREE char *local = path_join(fetch->suite_dir, location);
    const char *url = strchr(location, ':') && !path_exists(local) ? location : local;
    AUTO_FREE char *mirror = cache_path(fetch->cache, "downloads", url);
    AUTO_CLOSE int lock = -1;
    struct source_record *record = &fetch->result->record;
    if (!cache_lock(mirror, &lock, true, err) || !update_mirror(fetch, url, mirror, ref, err) ||
        !((preferred && resolve(mirror, preferred, &record->version, err)) ||
          resolve(mirror, ref, &record->version, err)))
        return false;
    /* The commit names the cache entry; the recorded hash is that of the files. */
    record->sha256 = xstrdup(record->version);
    bool ok = fetch_unpack(fetch, unpack, mirror, err);
    string_replace(&record->sha256, NULL);
    return ok && tree_hash(fetch->result->tree, &record->sha256, err);
}
