/* One variant of one target, built in a cached copy of the source. */
#pragma once

#include "analysis/base/hash.h"
#include "harness/builder/build_trace.h"
#include "harness/builder/recipe.h"
#include "harness/shim/link.h"

struct build {
    struct build_record record;
    struct links links;
    struct strlist build_ids; /* of all that it linked, wherever that went */
    struct build_trace trace;
    char *context; /* its recipe's, when it was made */
    char *run;     /* the run of fpab that made it */
    char *dir;     /* its workspace */
    char *kept;    /* the folder of all that the cache keeps of it */
    char *tree;    /* the copy of the source; its length is the same for every build */
    char *prefix;  /* in the tree: where it may install itself */
    char *log;
    const struct cache *cache;
    int lock;
};

#define BUILD_INIT                                                                                 \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

/* Takes a cache entry for @recipe until it is released, and tells whether it is built. If
 * another fpab has the entry, takes a new one. It is built if all that it read is as it
 * was then, or if this run made it. */
bool build_open(struct build *build, bool *built, const struct recipe *recipe,
                const struct cache *cache, struct error *err);
/* Whether another process has made the open @build by now. */
bool build_reload(struct build *build, const struct recipe *recipe);
/* Runs the build script, with up to @jobs processes if the script uses $JOBS. */
bool build_make(struct build *build, const struct recipe *recipe, unsigned jobs, struct error *err);
/* The first half of build_open(), for a @build with a key: the entry is told apart by its @copy and
 * the
 * @places of its libraries. */
bool build_take_entry(struct build *build, unsigned copy, const char *places,
                      const struct cache *cache, struct error *err);
/* Adds the trees of an installed @build that show over /usr where @systems run. */
void build_add_layers(struct strlist *layers, const struct build *build,
                      const struct systems *systems);
/* The copy of its workspace that is never written to. */
char *build_kept_files(const struct build *build);
/* Whether the build, made or failed, wrote code outside its folders. */
bool build_wrote_outside(const struct build *build);
void build_release(struct build *build);
