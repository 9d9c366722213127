/* Which file is behind a mapping. In a process that fpab did not set up, the path may mean another
 * file than it does here, or none any more. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/profile/records.h"
#include "harness/sandbox/view.h"

struct whereabouts {
    enum object_kind kind;
    char *path;     /* by which it is reported */
    uint64_t inode; /* tells it from others of that path; may be 0 */
    char *file;     /* where it can be read, or NULL */
};

/* Of a process that runs in @view. */
struct whereabouts whereabouts_in_view(const struct perf_record *mapping, const struct view *view);
/* Of any process, as far as /proc shows it. */
struct whereabouts whereabouts_anywhere(const struct perf_record *mapping);
void whereabouts_release(struct whereabouts *whereabouts);
