/* Commands and their options, as tables that also make the help. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

enum exit_status { EXIT_DONE = 0, EXIT_GATE = 1, EXIT_USAGE = 2, EXIT_FAILED = 3 };

#define EXIT_STATUSES "0 done, 1 a check failed, 2 bad usage or input, 3 a target failed."

enum option_kind {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_LIST,    /* struct strlist; comma-separated, and may be repeated */
    OPTION_COUNT,   /* uint64_t, at least 1 */
    OPTION_PERCENT, /* double */
    OPTION_SECONDS, /* double */
};

struct option {
    const char *name; /* NULL ends the table */
    char letter;
    enum option_kind kind;
    size_t offset;
    const char *value_name;
    const char *help;
};

/* The table that every command has. */
extern const struct option help_option[];

struct cli_command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *description;
    const char *example;
    /* The tables describe the same struct; any may be NULL. */
    const struct option *options;
    const struct option *more_options;
    const struct option *build_options;
    const struct option *shared_options;
    size_t min_operands;
    size_t max_operands;
    /* Takes the words after the command's name, and returns the exit status. */
    int (*run)(const struct cli_command *command, char **args);
};

extern const struct cli_command measure_command, run_command, compare_command, report_command,
    inspect_command, trend_command, import_command, merge_command, decide_command, verify_command,
    profile_command, init_command, replicate_command, diff_command, calibrate_command,
    doctor_command, clean_command, audit_command, bisect_command;

/* Fills @settings and @operands. Returns false when the command should end with *@status, after
 * printing the help or what was wrong. */
bool command_line_parse(const struct cli_command *command, char **args, void *settings,
                        struct strlist *operands, int *status);
/* Finds @word among the NULL-terminated @names of what @option takes. */
bool command_line_choose(int *index, const char *option, const char *word, const char *const *names,
                         struct error *err);
