/* A git repository, through a cached mirror. The repository itself is only read. */
#pragma once

#include "analysis/bisect/commits.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

struct git_mirror {
    char *url;
    char *path;
    int lock;
    const struct observer *observer;
};

#define GIT_MIRROR_INIT                                                                            \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

/* Runs git without a prompt. @output may be NULL. */
bool git_run(const char *const *argv, char **output, struct error *err);

/* The URL or the whole path of @source, whose location is relative to @suite_dir. */
char *git_url_of(const struct source *source, const char *suite_dir);
/* Holds the mirror of @source, whose location is relative to @suite_dir, until it is released. */
bool git_mirror_open(struct git_mirror *mirror, const struct source *source, const char *suite_dir,
                     const struct cache *cache, const struct observer *observer, struct error *err);
/* Fetches, unless @ref is a commit that it has. If that fails and it knows @ref from before, it
 * succeeds, and sets *@stale unless @stale is NULL. */
bool git_mirror_update(const struct git_mirror *mirror, const char *ref, bool *stale,
                       struct error *err);
bool git_mirror_resolve(const struct git_mirror *mirror, const char *ref, char **commit,
                        struct error *err);
/* Those from the ref @good to the ref @bad, which must descend from it. With
 * @first_parent, a merge stands for the whole branch that it brought in. */
bool git_mirror_commits(const struct git_mirror *mirror, struct commits *commits, const char *good,
                        const char *bad, bool first_parent, struct error *err);
void git_mirror_release(struct git_mirror *mirror);
