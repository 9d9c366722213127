/* The folder in which a build was made, and in which its workloads run.
 *
 * Programs hold its path, so all workloads must find their files there. The build itself is kept
 * elsewhere and never written to, and the folder is a copy. When another workload's turn comes,
 * what the last one changed is moved aside, and moved back for its next turn. So there is one copy
 * however many workloads there are, and a turn costs only as much as they change. */
#pragma once

#include "harness/workspace/lane_plan.h"

/* Zero-initialised is closed. */
struct workspace {
    char *dir;
    char *kept;  /* the build itself */
    char *aside; /* a folder for what is moved aside, which exists only while this is open */
    struct snapshot *snapshot;
    struct workload_changes *workloads; /* by workload */
    size_t workload_count;
    struct workload_changes *present; /* whose files are in place; NULL: nobody's */
    struct lane_plan plan;            /* for its lanes */
    struct strlist too_large; /* what they go on borrowing, although a workload writes to it */
    /* A lane's copy has only these: */
    bool is_lane_copy;
    struct strlist copied_later; /* what it no longer borrows */
    uint64_t spare_bytes;        /* that it may still take for that; its opener sets this */
};

/* Keeps what a build has left in @dir as the folder @kept, and puts a copy in its place. */
bool workspace_create(const char *dir, const char *kept, struct error *err);
/* Copies @kept to @dir again, unless the last user of @dir left it equal to the build. */
bool workspace_repair(const char *dir, const char *kept, struct error *err);

/* Opens what workspace_create() made, and repairs it if needed. Opening it again does nothing. */
bool workspace_open(struct workspace *workspace, const char *dir, const char *kept,
                    struct error *err);
/* Whether the files of the workload with that number are in place. */
bool workspace_holds(const struct workspace *workspace, size_t workload);
/* Makes the folder hold the build with all that @workload has done to it, and nothing else. */
bool workspace_enter(struct workspace *workspace, size_t workload, struct error *err);
/* Makes the folder hold the build alone. */
bool workspace_leave(struct workspace *workspace, struct error *err);
/* Fixes what lanes copy and borrow, and returns the bytes that each will take on the disk. No
 * workload may be in place, here or for the next function. */
uint64_t workspace_plan_lanes(struct workspace *workspace, const struct lane_needs *needs);
/* Copies the files for lane @number, with the changes of all workloads. This may run in another
 * process, and the next function then opens the copy. Close the copy before its original. */
bool workspace_make_lane_copy(const struct workspace *workspace, size_t number, struct error *err);
struct workspace workspace_open_lane_copy(const struct workspace *workspace, size_t number);
/* If a run in the @original has since written to something that the lane's @copy borrows, the lane
 * gets its own copy of that, and then holds no workload. Nothing may be running in the lane.
 * If the copy would be too large, this fails once for all lanes. */
bool workspace_follow(struct workspace *copy, struct workspace *original, struct error *err);
/* Removes the files of all lanes' copies, none of which may be open. */
void workspace_drop_lane_copies(const struct workspace *workspace);
/* Drops what the workloads have done, and frees the rest. A closed @workspace is accepted. */
void workspace_close(struct workspace *workspace);
