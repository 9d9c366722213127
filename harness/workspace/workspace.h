/* The folder in which a build was made, and in which its workloads run.
 *
 * Programs hold its path, so all workloads must find their files there. The build itself is kept
 * elsewhere and never written to, and the folder is a copy. When another workload's turn comes,
 * what the last one changed is moved aside, and moved back for its next turn. So there is one copy
 * however many workloads there are, and a turn costs only as much as they change. */
#pragma once

#include "harness/workspace/snapshot.h"

/* Zero-initialised is closed. */
struct workspace {
    char *dir;
    char *kept;
    char *aside; /* exists only while it is open */
    struct snapshot *snapshot;
    struct workload_changes *workloads; /* by workload */
    size_t workload_count;
    struct workload_changes *present; /* whose files are in place; NULL: nobody's */
    bool is_lane_copy;
};

/* Keeps what a build has left in @dir as the folder @kept, and puts a copy in its place. */
bool workspace_create(const char *dir, const char *kept, struct error *err);
/* Copies it again unless its last user left it clean. */
bool workspace_repair(const char *dir, const char *kept, struct error *err);

bool workspace_open(struct workspace *workspace, const char *dir, const char *kept,
                    struct error *err);
bool workspace_holds(const struct workspace *workspace, size_t workload);
/* Makes it hold the build with all that @workload has done to it, and nothing else. */
bool workspace_enter(struct workspace *workspace, size_t workload, struct error *err);
/* Makes it hold the build alone. */
bool workspace_leave(struct workspace *workspace, struct error *err);
/* A copy is a copy of a workspace that holds the build alone, with all that workloads have done to
 * it. It lies aside, and must be closed first. Its files may be made by another process. */
bool workspace_make_twin(const struct workspace *workspace, size_t number, struct error *err);
struct workspace workspace_open_twin(const struct workspace *workspace, size_t number);
/* Removes the files of copies that were not opened. */
void workspace_drop_twins(const struct workspace *workspace);
/* Drops what the workloads have done. */
void workspace_close(struct workspace *workspace);
