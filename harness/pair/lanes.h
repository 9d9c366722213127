/* The lanes of one target. Each runs one pair at a time, with a runner and files of its own. The
 * first is always there: it has the platform's runner, and the files where they were built. */
#pragma once

#include "harness/session/platform.h"

/* Zero-initialised is only the first. */
struct lanes {
    struct runner *runners; /* by lane, like the next; nothing is at the first's place */
    struct strlist *folders;
    size_t count;
};

/* Copies files on these @cpus. After a failure the first lane is still usable. */
bool lanes_open(struct lanes *lanes, size_t count, struct platform *platform, struct sides *sides,
                const cpu_set_t *cpus, struct error *err);
/* As mounts_real_path() takes them. @lanes may be NULL for the first. */
const struct strlist *lanes_folders(const struct lanes *lanes, size_t lane);
void lanes_release(struct lanes *lanes);
