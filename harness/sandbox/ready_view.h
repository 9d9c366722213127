/* A view that another process has made, so that whoever joins it is charged neither for making it
 * nor for taking it down. */
#pragma once

#include "harness/sandbox/view.h"

struct ready_view {
    int users;
    int mounts;
    int network, queues; /* -1 unless it has its own */
    int changes;         /* the folder that holds them */
};

#define READY_VIEW_INIT                                                                            \
    {                                                                                              \
        -1, -1, -1, -1, -1                                                                         \
    }

bool ready_view_open(struct ready_view *ready, const struct view *view, struct error *err);
/* On failure errno tells why. */
bool ready_view_join(const struct ready_view *ready, const struct view *view);
/* Joins its network and its message queues, and keeps the files as they are. */
bool ready_view_join_network(const struct ready_view *ready);
/* @path is as the view shows it, and @content_path is where fpab can read what it holds now. */
typedef void change_visitor(void *context, const char *path, const char *content_path);
/* Visits all that has been made, changed or removed in the view. */
void ready_view_each_change(const struct ready_view *ready, change_visitor *visit, void *context);
/* Adds the large files of the system that have been changed, moved or removed in the view. */
void ready_view_find_changed(const struct ready_view *ready, struct strlist *paths);
void ready_view_release(struct ready_view *ready);

/* Fails, with the settings that may be the cause, unless this user can have views. */
bool view_check(struct error *err);
