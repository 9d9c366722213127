/* Runs an external tool, such as git or a compiler, and waits for it. Nothing here is timed. */
#pragma once

#include "harness/sandbox/view.h"

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct command {
    const char *const *argv;
    const char *program;       /* what to execute; NULL: @argv[0] */
    const char *dir;           /* NULL: the current folder */
    const struct strlist *env; /* NULL: fpab's own */
    const char *log;           /* a file to which its outputs are appended; may be NULL */
    char **output;             /* if set, takes standard output, without trailing white space */
    const char *package;       /* what to install if the program is missing */
    const struct view *view;   /* the files that it sees; NULL: the real ones */
};

/* Fails on an interrupt, or unless the tool exits with 0. The error then ends with the last lines
 * that the tool printed. The tool's standard input is empty. */
bool command_run(const struct command *command, struct error *err);
/* Runs the program at the path @argv[0] with fpab's own input and outputs, as a wrapper does. */
bool command_pass_through(char *const *argv, int *exit_status, struct error *err);
/* Returns the standard output of a tool as a new string, or NULL if the tool fails. */
char *command_output(const char *const *argv);
/* Returns a new phrase, such as "exited with status 2". */
char *command_describe_status(int wait_status);
/* Returns the last lines of the file @fd as a new string, indented for the end of a message. */
char *command_tail(int fd);
