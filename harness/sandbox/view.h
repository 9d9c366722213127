/* Another arrangement of the files, which only one process tree sees. fpab itself stays outside,
 * and finds what such a process names through view_locate(). */
#pragma once

#include "analysis/base/record.h"

/* Where a view that asks for it shows the system's own root folder. */
#define VIEW_HOST "/.host"

/* Zero-initialised is the system as it is. All paths are absolute, and free of links. */
struct view {
    char *root;             /* its system folders take the place of ours, read-only; may be NULL */
    struct strlist layers;  /* trees whose usr shows over /usr, the first on top */
    struct strlist shared;  /* folders that stay as they are, whatever else is asked */
    char *read_only;        /* a folder that stays as it is, but takes no changes; may be NULL */
    bool protects;          /* it is a sandbox: all other files are read-only, but for */
    struct strlist scratch; /* folders in which changes last as long as the view, parents first */
    struct strlist copied;  /* files in those that are copied up front, not at their first change */
    char *hidden;           /* a folder that looks empty; may be NULL */
    bool shows_host;
    bool network;    /* the sandbox lets it reach the network, and servers that are running */
    bool has_joined; /* whoever makes it is in its server's network already; never stored */
};

extern const struct record_type view_type;
/* The top folders that a root replaces, ending in NULL. */
extern const char *const view_system_folders[];

/* NULL is plain too, here and below. */
bool view_is_plain(const struct view *view);
/* Whether @view gets its own network, and its own System V and POSIX message queues. */
bool view_has_own_network(const struct view *view);
/* Whether @path is one of the system folders, or lies in one. */
bool view_is_system_path(const char *path);
/* Whether @path lies in one of the folders that stay as they are. */
bool view_shares(const struct view *view, const char *path);
/* Where fpab finds the file that @view shows at @path. */
char *view_locate(const struct view *view, const char *path);
/* Whether @view shows a program at @path. */
bool view_has_program(const struct view *view, const char *path);
/* As env_find_program(). The result is a path in the view. */
char *view_find_program(const struct view *view, const struct strlist *env, const char *dir,
                        const char *name);
/* Adds the words that run fpab itself in @view. False if its program is gone. */
bool view_own_command(struct strlist *argv, const struct view *view);
void view_release(struct view *view);
