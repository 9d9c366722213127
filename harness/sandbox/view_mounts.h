/* The mounts from which a view is put together. These functions work in the view's new root folder,
 * while the system's own lies at VIEW_HOST. Each takes paths as the view will show them. */
#pragma once

#include "harness/sandbox/view.h"

/* Holds what is written to overlays, and short names for their layers. */
#define VIEW_WORK "/.work"
/* In it, each overlay that takes changes has a folder with its `upper` and a link to its `place`.
 */
#define VIEW_CHANGES VIEW_WORK "/changes"

/* A view that is being put together. */
struct view_setup {
    const struct view *view;
    struct strlist mount_points; /* of the system */
    struct strlist mount_types;  /* the file system of each */
    struct strlist scratch;      /* the scratch folders that get overlays of their own */
    struct strlist sockets;      /* the real paths of those that the system's servers have bound */
    unsigned names;              /* taken in VIEW_WORK */
};

/* Call it before any namespace is made. */
struct view_setup view_setup_for(const struct view *view);
/* Whether something is mounted below @dir. An overlay cannot show such a folder. */
bool view_setup_holds_mounts(const struct view_setup *setup, const char *dir);
/* The type of the file system that holds @path. */
const char *view_setup_mount_type(const struct view_setup *setup, const char *path);
/* Adds the folder @dir of the @tree to the layers of an overlay, if it is there. */
void view_setup_add_lower(struct view_setup *setup, struct strlist *lowers, const char *tree,
                          const char *dir);
void view_setup_release(struct view_setup *setup);

/* Where the system's own @path lies meanwhile. */
char *view_host_path(const char *path);
/* Makes the one mount at @path read-only. A device there stays usable. */
bool view_forbid_changes(const char *path, struct error *err);
/* Shows at @path what the @tree has there. An empty @tree is the system. With @read_only, any
 * devices in it are unusable too. */
bool view_bind(const char *tree, const char *path, bool read_only, struct error *err);
/* The same where nothing is at @path yet. A link is copied, and what is missing is no error. */
bool view_mirror(const char *tree, const char *path, bool read_only, struct error *err);
/* @more is further options, each after a comma. */
bool view_overlay(const char *dir, const struct strlist *lowers, const char *more,
                  struct error *err);
