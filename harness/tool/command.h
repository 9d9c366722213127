/* Runs a tool and waits for it. Nothing here is timed. */
#pragma once

#include "harness/sandbox/view.h"

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct command {
    const char *const *argv;
    const char *program;       /* NULL: what @argv names */
    const char *dir;           /* NULL: here */
    const struct strlist *env; /* NULL: ours */
    const char *log;           /* a file that takes both outputs; NULL: they are dropped */
    char **output;             /* if set, takes standard output, without trailing white space */
    const char *package;       /* what to install if the program is missing */
    const struct view *view;   /* NULL: ours */
};

/* Fails unless the tool exits with 0; the error then ends with its last lines. */
bool command_run(const struct command *command, struct error *err);
/* Runs the program at @argv[0] with our own input and outputs, for a wrapper to end as it does. */
bool command_pass_through(char *const *argv, int *exit_status, struct error *err);
/* What the tool prints, or NULL if it fails. */
char *command_output(const char *const *argv);
/* "exited with status 2", "was killed by SIGSEGV (Segmentation fault)". */
char *command_describe_status(int wait_status);
/* The end of what was written to @fd, as text. */
char *command_tail(int fd);
