/* The systems on which one target is built and run. Each is this system or a clean root.
 *
 * A clean root is a minimal system of one release, in the cache. All its files belong to the user.
 * It appears whole or not at all, and never changes. docs/roots.md describes roots for users. */
#pragma once

#include "harness/distro/distro.h"
#include "harness/sandbox/view.h"

/* A zeroed root is no root. */
struct root {
    const struct distro *distro;
    char *dir;
    char *release;
    char *shared;            /* the folder of lists and downloads for all roots of the release */
    struct strlist packages; /* as NAME=VERSION */
};

/* When zeroed, the target is built and run on this system. */
struct systems {
    struct root base, build, run; /* each is the parent of the next */
    char *repositories;           /* of the base root; NULL if they are this system's */
    struct view building;         /* the files as the compilers and linkers see them */
    /* The names of the packages where the target runs, if it has `installed` or `uses`. */
    struct strlist installed;
};

/* Fails, with what to install or to do instead, unless this user can make the root @name. */
bool root_check(const char *name, struct error *err);
/* Whether @name means this system's own release. */
bool root_is_native(const char *name);
/* Whether @cache holds a base root of the release @name, though perhaps from other mirrors. */
bool root_is_cached(const char *name, const struct cache *cache);
/* Fails, with the remedy, if this user cannot have a root or a view that @suite asks for. */
bool systems_check(const struct suite *suite, struct error *err);

/* If @target has a root, opens or makes the base root, which has only what every build needs. Call
 * it before fetching the source, which needs that root's repositories. */
bool systems_open_base(struct systems *systems, const struct target *target,
                       const struct cache *cache, const struct observer *observer,
                       struct error *err);
/* Opens or makes the roots for building and for running, if @target has a root. Call it after
 * systems_open_base(). The root for building gets the packages @tools. If the target has the
 * packaging of the root's family, it also gets the build dependencies of the source in @tree. Both
 * arguments are NULL for a prebuilt target. A target with a `workdir` and a root of this system's
 * release runs on this system, and gets no root for running. With or without a root, this also
 * fills in the list @installed. */
bool systems_complete(struct systems *systems, const struct target *target, const char *tree,
                      const struct strlist *tools, const struct cache *cache,
                      const struct observer *observer, struct error *err);

/* Fills in the zeroed @view in which @target's commands run. The caller adds the view's layers. */
void systems_view_for_running(struct view *view, const struct systems *systems,
                              const struct target *target, const struct cache *cache);
/* Replaces *@record with what a study stores about the roots, or with NULL if there are none. */
void systems_record(struct root_record **record, const struct systems *systems);
void systems_release(struct systems *systems);
