/* The mounts from which a view is put together. These functions work in the view's new root folder,
 * while the system's own lies at VIEW_HOST. Each takes paths as the view will show them. */
#pragma once

#include "harness/sandbox/view.h"

/* Holds what is written to overlays, and short names for their layers. */
#define VIEW_WORK "/.work"
/* Holds a folder for each writable overlay, with its `upper` and a link to its `place`. */
#define VIEW_CHANGES VIEW_WORK "/changes"

/* A view that is being put together. */
struct view_setup {
    const struct view *view;
    struct strlist mount_points; /* of the system */
    struct strlist mount_types;  /* the file system of each */
    struct strlist scratch;      /* the scratch folders that get overlays of their own */
    struct strlist sockets;      /* the real paths of those that the system's servers have bound */
    unsigned names;              /* how many short names in VIEW_WORK are taken */
};

/* Reads the system's mounts and sockets, so it must come before any namespace is made. */
struct view_setup view_setup_for(const struct view *view);
/* Whether something is mounted below @dir. An overlay cannot show such a folder. */
bool view_setup_holds_mounts(const struct view_setup *setup, const char *dir);
/* The type of the file system that holds @path. */
const char *view_setup_mount_type(const struct view_setup *setup, const char *path);
/* Adds the folder @dir of the @tree to the layers of an overlay, if it is there. */
void view_setup_add_lower(struct view_setup *setup, struct strlist *lowers, const char *tree,
                          const char *dir);
void view_setup_release(struct view_setup *setup);

/* Returns a new path: where the system's own @path lies while the view is put together. */
char *view_host_path(const char *path);
/* Makes the one mount at @path read-only. A device there stays usable. */
bool view_forbid_changes(const char *path, struct error *err);
/* Shows at @path what the @tree has there. An empty @tree is the system. With @read_only, any
 * devices in it are unusable too. */
bool view_bind(const char *tree, const char *path, bool read_only, struct error *err);
/* Creates @path and then calls view_bind(). A link is copied, and a missing source is no error. */
bool view_mirror(const char *tree, const char *path, bool read_only, struct error *err);
/* Mounts an overlay of the @lowers on @dir. @more is further options, each after a comma. */
bool view_overlay(const char *dir, const struct strlist *lowers, const char *more,
                  struct error *err);
