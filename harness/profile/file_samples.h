/* Counts the samples of a command by the file in whose code they fell. It can also take such
 * samples without perf_event_open(), which Debian's kernels refuse to ordinary users. */
#pragma once

#include <sys/types.h>

#include "analysis/base/index.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"

/* Zero-initialised is empty. */
struct file_samples {
    struct strlist paths;   /* every file that was mapped as code; "[...]" for code without one */
    struct numbers samples; /* the count for each path */
    struct index places;    /* finds a path's position */
    double total;           /* all samples, including those that fell in the kernel */
};

/* Lists @path if it is new, and adds @samples to its count. Leaves the total alone. */
void file_samples_add(struct file_samples *files, const char *path, double samples);
/* Takes one sample of each running thread of @root and its descendants. It stops the thread for a
 * moment, and reads from /proc where the thread is. */
void file_samples_take_by_stopping(struct file_samples *files, pid_t root);
void file_samples_release(struct file_samples *files);
