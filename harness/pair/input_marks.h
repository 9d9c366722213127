/* Notices, when a study is resumed, that a workload's input is no longer what its stored pairs were
 * measured on. The input is what its traced runs read outside fpab's own folders and the system's:
 * files, the folders that its commands name, and under `fpab compare` the programs too. The
 * variables that its commands take from fpab's environment are input as well.
 *
 * For each input, a study stores a mark: short hashes of its name and of its content, from which
 * neither can be recovered. */
#pragma once

#include <sys/stat.h>

#include "analysis/study/study.h"
#include "harness/exec/job.h"

/* What a workload's set-up and traced runs have read. Start it with input_files_start(). */
struct input_files {
    double since_s; /* a file that has changed since then is the workload's output */
    struct strlist files, programs, folders;
    struct strlist variables; /* as $NAME */
    bool incomplete;          /* a trace did not see, or did not list, all that was read */
};

struct input_files input_files_start(void);
/* Adds what the traced @outcome of the @launch of @command shows, but for what lies in the folders
 * @ignored. With @with_system, the system's programs and libraries count too. */
void input_files_add(struct input_files *inputs, const struct launch *launch, const char *command,
                     const struct outcome *outcome, const struct strlist *ignored,
                     bool with_system);
/* Adds the variables of fpab's own environment that @text refers to. */
void input_files_add_variables(struct input_files *inputs, const char *text);
/* Whether fpab itself is printing to the file with this @info. */
bool input_is_printed_to(const struct stat *info);
/* Whether the file with this @info is no input: the workload wrote it, or fpab is printing to it.
 */
bool input_files_is_output(const struct input_files *inputs, const struct stat *info);
/* Whether the real @path belongs to the system, and not to a user. */
bool input_path_is_system(const char *path);
void input_files_release(struct input_files *inputs);

/* Returns the marks of @inputs as they are now. Paths below @dir are taken as relative to it. */
struct input_marks *input_marks_take(const struct input_files *inputs, const char *dir);
/* Compares @inputs with the stored @marks. Returns NULL if nothing has changed, and otherwise words
 * for a message: the first input that is new or has changed, borrowed from @inputs, or a fixed
 * phrase if an input is gone. */
const char *input_marks_change(const struct input_marks *marks, const struct input_files *inputs,
                               const char *dir);
