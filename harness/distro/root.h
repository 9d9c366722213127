/* A clean root is a minimal system of one release, in the cache. All its files belong to the user,
 * and it never changes once it is made. docs/roots.md describes roots for users.
 *
 * A family's two scripts make them. A script runs as the superuser of a namespace whose only user
 * is ours, so it needs no range of subordinate IDs. Its first three arguments are the folder to
 * make, the release's shared folder and "UID:GID". The base script then gets the words of
 * find_mirrors(). The child script gets the parent's folder, the file of build dependencies and
 * their options (both may be empty), and the packages to add. Each script must list the root's
 * packages in the file "packages" at its top, as lines of NAME=VERSION. */
#pragma once

#include "harness/distro/distro.h"

/* A zeroed root is no root. */
struct root {
    const struct distro *distro;
    char *dir;
    char *release;
    char *shared;            /* the folder of lists and downloads for all roots of the release */
    struct strlist packages; /* as NAME=VERSION */
};

/* What a child root has beyond its parent. All members are borrowed. */
struct root_additions {
    const char *target; /* its name, for messages */
    const struct strlist *packages;
    const char *dependencies; /* a file that lists build dependencies to install, or NULL */
    const char *options;      /* which select among those dependencies, or NULL */
};

/* Fails, with what to install or to do instead, unless this user can make the root @name. */
bool root_check(const char *name, struct error *err);
/* Whether @name means this system's own release. */
bool root_is_native(const char *name);
/* Opens the root of the release @name that has only what every build needs. Makes it first if the
 * cache lacks it. A root appears in the cache whole or not at all. */
bool root_open_base(struct root *root, const char *name, const struct cache *cache,
                    const struct observer *observer, struct error *err);
/* Opens or makes a copy of @parent with the @additions. With none, it opens @parent itself. */
bool root_open_child(struct root *root, const struct root *parent,
                     const struct root_additions *additions, const struct cache *cache,
                     const struct observer *observer, struct error *err);
void root_release(struct root *root);
