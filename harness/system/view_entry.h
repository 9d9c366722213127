/* Makes a view real, as a mount namespace. It needs Linux 5.12, and no privilege where the system
 * allows user namespaces. */
#pragma once

#include "harness/system/view.h"

/* Holds what is written to overlays, and short names for their layers. */
#define VIEW_WORK "/.work"
/* In it, each overlay has a folder with its `upper` and a link to its `place`. */
#define VIEW_CHANGES VIEW_WORK "/changes"

/* For a process that is about to run another program. Its folder is / afterwards. */
bool view_enter(const struct view *view, struct error *err);
