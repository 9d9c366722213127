/* A view's scratch folders: the user's own, with all changes going to memory. */
#pragma once

#include "harness/sandbox/view_mounts.h"

/* Decides which of them need an overlay of their own. Call it before any namespace is made, since
 * in a user namespace owners can no longer be told apart. */
void view_scratch_choose(struct assembly *assembly);
/* Mounts those. One that its file system does not allow an overlay stays read-only. */
void view_scratch_mount(struct assembly *assembly);
