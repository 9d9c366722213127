/* One variant of one target, built in a copy of its source in the cache. */
#pragma once

#include "analysis/base/hash.h"
#include "harness/builder/build_spec.h"
#include "harness/builder/build_trace.h"
#include "harness/shim/link.h"

struct build {
    struct build_record record;
    struct links links;
    struct strlist build_ids; /* of all files that it linked, even those that left its tree */
    struct build_trace trace;
    char *context; /* build_spec_context() when it was made */
    char *run;     /* names the run of fpab that made it */
    char *dir;     /* its workspace, which workloads may change */
    char *kept;    /* the folder with its log, its links and a clean copy of the workspace */
    char *tree;    /* the copy of the source; this path has the same length for every build */
    char *prefix;  /* the folder in the tree where it may install itself */
    char *log;
    const struct cache *cache;
    int lock;
    bool keeps_debug_information; /* while it is being made: it has failed without that */
};

#define BUILD_INIT                                                                                 \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

/* Locks a cache entry for @spec until @build is released. It never waits: if the usual entry is
 * locked, it takes another. Sets *@built to the result of build_reload(). It fails if the lock
 * cannot be made, or a file that the key covers cannot be read. @build starts as BUILD_INIT, and
 * needs build_release() even after a failure. */
bool build_open(struct build *build, bool *built, const struct build_spec *spec,
                const struct cache *cache, struct error *err);
/* Does the locking of build_open() for a @build in which only the record's key is set, and fills in
 * its paths. @library_dirs joins the folders of the libraries that it uses. Builds with the same
 * key get different entries if @copy or @library_dirs differ. */
bool build_take_entry(struct build *build, unsigned copy, const char *library_dirs,
                      const struct cache *cache, struct error *err);
/* Loads the open @build from its entry. Returns false unless the entry holds a finished build that
 * this run of fpab made, or whose inputs are all unchanged. */
bool build_reload(struct build *build, const struct build_spec *spec);
/* Makes the open @build afresh, and stores it in its entry. The script gets @jobs as $JOBS. */
bool build_make(struct build *build, const struct build_spec *spec, unsigned jobs,
                struct error *err);
/* Returns the path of the copy of the workspace that is never written to. */
char *build_kept_files(const struct build *build);
/* Whether the build, finished or failed, wrote programs or libraries outside its folders. */
bool build_wrote_outside(const struct build *build);
void build_release(struct build *build);
