/* What a view that protects must close although its mounts are read-only: devices, the kernel's
 * settings, and the sockets and named pipes of running servers. */
#pragma once

#include "harness/sandbox/view_mounts.h"

/* Makes /dev, with harmless devices only, and /proc. */
bool view_closed_add_kernel_folders(struct error *err);
/* Unless the view has the network, cuts the sockets and pipes at and below the read-only @path off
 * from the processes behind them. */
void view_closed_cover(struct assembly *assembly, const char *path);
/* The last step. Without the network, it closes each server's socket that can still be reached.
 * With the network, it opens those that an overlay has cut off. */
bool view_closed_settle_sockets(const struct assembly *assembly, struct error *err);
