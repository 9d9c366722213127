/* Lanes let several pairs of one target run at the same time. A lane runs one pair at a time, and
 * has its own CPUs, runner and copy of the sides' files. The first lane always exists: it uses the
 * platform's runner, and the files where they were built. */
#pragma once

#include "harness/session/platform.h"

/* When zeroed, there is only the first lane. */
struct lanes {
    struct runner *runners; /* by lane; the first entry is unused */
    struct strlist
        *folders; /* by lane: its copies, each followed by the folder that it stands for */
    size_t count;
    bool are_unmounted; /* as in a struct lane_folders */
};

/* How many lanes a workload's samples use. */
struct lane_use {
    size_t count; /* now */
    size_t most;
    double since_s, contended_s; /* for how long other processes have delayed it since then */
    double narrowed_s;           /* when it last gave up a lane */
};

/* Every few seconds, gives up a lane if other processes want its CPU, or tries one again. */
void lane_use_review(struct lane_use *use, double now_s);

/* Opens @count lanes in all, or as many as the disk has room for, and uses these @cpus to copy
 * their files. After a failure, which may carry a note, the first lane is still usable. */
bool lanes_open(struct lanes *lanes, size_t count, struct platform *platform, struct sides *sides,
                const cpu_set_t *cpus, struct error *err);
/* Returns the folders of @lane. For the first lane they are empty, and @lanes may be NULL. */
const struct strlist *lanes_folders(const struct lanes *lanes, size_t lane);
/* Where lanes have no mounts, points the launches of @job at the files of @lane. */
void lanes_adapt_job(const struct lanes *lanes, size_t lane, struct job *job);
void lanes_release(struct lanes *lanes);
