/* Makes a view real, as a mount namespace. It needs Linux 5.12, and no privilege where the system
 * allows user namespaces. */
#pragma once

#include "harness/sandbox/view.h"

/* For a process that is about to run another program. Its folder is / afterwards. */
bool view_enter(const struct view *view, struct error *err);
