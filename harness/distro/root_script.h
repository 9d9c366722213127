/* Runs a script that makes a clean root. It takes itself for the superuser, in a namespace whose
 * only user is ours, so that it needs no range of other users' numbers. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/files/cache.h"

struct root_script {
    const char *text; /* takes the folder to make, that of apt, "UID:GID", and then @args */
    const struct strlist *args;
    const char *step; /* what the user is told */
    bool is_base;
};

/* Does nothing if @dir is there. It appears whole or not at all. */
bool root_script_run(const struct root_script *script, const char *dir, const char *apt,
                     const struct observer *observer, struct error *err);
