/* A commit of a git repository. */
#include "analysis/base/file.h"
#include "harness/files/tree.h"
#include "harness/process/command.h"
#include "harness/source/fetch.h"
#include "harness/source/git.h"

/* A checkout, unlike `git archive`, keeps files marked export-ignore and can add submodules. */
static bool unpack(const struct fetch *fetch, const char *mirror, const char *scratch, char **root,
                   struct error *err)
{
    *root = path_join(scratch, "tree");
    AUTO_FREE char *modules = path_join(*root, ".gitmodules");
    AUTO_FREE char *repository = path_join(*root, ".git");
    AUTO_FREE char *url = git_url_of(fetch->source, fetch->suite_dir);
    if (!git_run(ARGV("git", "clone", "--quiet", "--no-checkout", "--shared", mirror, *root), NULL,
                 err) ||
        !git_run(ARGV("git", "-C", *root, "checkout", "--quiet", fetch->result->record.version),
                 NULL, err))
        return false;
    if (path_exists(modules) &&
        !(git_run(ARGV("git", "-C", *root, "remote", "set-url", "origin", url), NULL, err) &&
          git_run(ARGV("git", "-C", *root, "submodule", "update", "--init", "--recursive"), NULL,
                  err)))
        return false;
    return tree_remove(repository, err);
}

bool fetch_git(struct fetch *fetch, struct error *err)
{
    const char *ref = fetch->source->ref ? fetch->source->ref : "HEAD";
    const char *preferred = fetch->source->preferred;
    struct source_record *record = &fetch->result->record;
    AUTO(git_mirror) mirror = GIT_MIRROR_INIT;
    bool stale = false;
    if (!git_mirror_open(&mirror, fetch->source, fetch->suite_dir, fetch->cache, fetch->observer,
                         err) ||
        !git_mirror_update(&mirror, ref, &stale, err) ||
        !((preferred && git_mirror_resolve(&mirror, preferred, &record->version, err)) ||
          git_mirror_resolve(&mirror, ref, &record->version, err)))
        return false;
    if (stale && !preferred)
        fetch_note_stale(fetch, "its repository cannot be reached");
    /* The commit names the cache entry; the recorded hash is that of the files. */
    record->sha256 = xstrdup(record->version);
    bool ok = fetch_unpack(fetch, unpack, mirror.path, err);
    string_replace(&record->sha256, NULL);
    return ok && tree_hash(fetch->result->tree, &record->sha256, err);
}
