/* Counts the samples of a command by the file in whose code they fell. It can also take such
 * samples without perf_event_open(), which Debian's kernels refuse to ordinary users. */
#pragma once

#include <sys/types.h>

#include "analysis/base/index.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"
#include "harness/profile/spaces.h"

/* Stands for all the code of the processes that only start a command. They are env, and the shell
 * through which fpab runs a script. A shell that the command itself names is not among them. */
#define WRAPPER_PATH "[wrapper]"

/* Zero-initialised is empty. */
struct file_samples {
    struct strlist paths;   /* every file that was mapped as code; "[...]" for code without one */
    struct numbers samples; /* the count for each path */
    struct index places;    /* finds a path's position */
    double total;           /* all samples, including those that fell in the kernel */
    struct strlist shell;   /* the arguments of fpab's shell; empty if the command needs none */
};

/* Says that the process to be sampled will run @command with the arguments @argv. */
void file_samples_expect(struct file_samples *files, const char *command,
                         const struct strlist *argv);
/* Returns the path under which @sample counts. It is valid as long as the process's spaces are. */
const char *file_samples_path(const struct file_samples *files, const struct process *process,
                              const struct perf_record *sample);
/* Whether path number @place is WRAPPER_PATH, or a wrapper's program without samples of its own. */
bool file_samples_is_wrapper(const struct file_samples *files, size_t place);
/* Lists @path if it is new, and adds @samples to its count. Leaves the total alone. */
void file_samples_add(struct file_samples *files, const char *path, double samples);
/* Takes one sample of each running thread of the run that the @runner began with the process
 * @first. It stops the thread for a moment, and reads from /proc where the thread is. */
void file_samples_take_by_stopping(struct file_samples *files, pid_t runner, pid_t first);
void file_samples_release(struct file_samples *files);
