/* Makes a view real, as a mount namespace. It needs Linux 5.12, and no privilege where the system
 * allows user namespaces. */
#pragma once

#include "harness/system/view.h"

/* For a process that is about to run another program. Its folder is / afterwards. */
bool view_enter(const struct view *view, struct error *err);

/* A view that another process has made, so that whoever joins it is charged neither for making it
 * nor for taking it down. */
struct ready_view {
    int users;
    int mounts;
    int changes; /* the folder that holds them */
};

#define READY_VIEW_INIT                                                                            \
    {                                                                                              \
        -1, -1, -1                                                                                 \
    }

bool ready_view_open(struct ready_view *ready, const struct view *view, struct error *err);
/* On failure errno tells why. */
bool ready_view_join(const struct ready_view *ready);
/* Adds the large files of the system that have been changed, moved or removed in the view. */
void ready_view_find_changed(const struct ready_view *ready, struct strlist *paths);
void ready_view_release(struct ready_view *ready);

/* Fails, with the settings that may be the cause, unless this user can have views. */
bool view_check(struct error *err);
