/* Decides what a further lane copies of a workspace. A build can have gigabytes, of which its
 * workloads use a few files. So the largest of the files and folders that nothing uses are not
 * copied. The lane borrows them: it has an empty one in the place of each, and sees the kept
 * build's through a read-only mount there. All paths are relative to the workspace. */
#pragma once

#include "harness/workspace/snapshot.h"

/* What is known of the workloads, beside the writing that the snapshot has seen. */
struct lane_needs {
    struct strlist used;  /* files to copy, and folders that must take new files */
    struct strlist whole; /* folders that must have no mount inside, as an overlay's layers */
    size_t most_borrowed;
};

/* A path is in at most one of the lists, and each lies directly in the top or one of @folders. */
struct lane_plan {
    struct strlist folders;  /* to make, parents first */
    struct strlist copied;   /* with all that is below them */
    struct strlist borrowed; /* likewise */
    uint64_t disk_bytes;     /* that one lane takes */
};

struct lane_plan lane_plan_make(const struct snapshot *snapshot, const struct lane_needs *needs);
void lane_plan_release(struct lane_plan *plan);
void lane_needs_release(struct lane_needs *needs);
