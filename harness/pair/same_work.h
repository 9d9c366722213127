/* Tells whether the sides of a workload do the same work, from what their runs print, write and
 * read. It learns what differs between two runs of one side, such as a process id, and allows for
 * that. docs/builds.md gives the rules. */
#pragma once

#include "analysis/study/series.h"
#include "harness/exec/job.h"

/* Zero-initialised has seen no run. */
struct same_work {
    struct product_history *histories;
    size_t count;
    size_t pairs;
    /* Unless 0, the sides from this one on are another commit's, and are compared with it in place
     * of the baseline. The caller sets it. */
    size_t second_baseline;
};

/* Where a side has done other work than the baseline. It points into the same_work. */
struct work_difference {
    size_t side; /* 0 if there is none */
    enum product_kind kind;
    const char *path; /* of a file */
    size_t pair;      /* in which it first showed, counting the pairs that were added from 0 */
};

/* Takes account of one pair in which every side succeeded. The @outcomes are by side. */
void same_work_add(struct same_work *work, const struct outcome *outcomes, size_t side_count);
/* Returns the most telling difference so far. One in standard output counts only once another pair
 * has followed it, unless measuring is @done. */
struct work_difference same_work_judge(const struct same_work *work, size_t side_count, bool done);
/* Whether the standard output in @outcome is like that of the earlier runs of @side. */
bool same_work_is_usual(const struct same_work *work, size_t side, const struct outcome *outcome);
/* Whether the runs have printed or written any result by which their work could be compared. */
bool same_work_has_results(const struct same_work *work);
void same_work_release(struct same_work *work);
