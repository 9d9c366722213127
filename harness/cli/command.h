/* What every command is made of. A command is a struct subcommand, whose tables of options also
 * make its help. main() parses the arguments by those tables, calls the command's run(), and prints
 * the result or the error. */
#pragma once

#include "analysis/findings/findings.h"
#include "harness/cli/terminal.h"
#include "harness/session/platform.h"

enum exit_status { EXIT_DONE = 0, EXIT_GATE = 1, EXIT_USAGE = 2, EXIT_FAILED = 3 };

/* How an option's value is read. The comments give the type of the member that receives it. */
enum option_kind {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_LIST,    /* struct strlist; comma-separated, and may be repeated */
    OPTION_COUNT,   /* uint64_t, at least 1 */
    OPTION_PERCENT, /* double */
    OPTION_SECONDS, /* double */
    OPTION_FORMAT,  /* none: the invocation gets the format, and the offset is unused */
};

struct option {
    const char *name; /* NULL ends the table */
    char letter;      /* the short form, or 0 */
    enum option_kind kind;
    size_t offset;          /* of the member in the command's settings */
    const char *value_name; /* for the help; NULL for a flag */
    const char *help;
};

/* A command's own words for an option of a table that it shares with others. */
struct own_help {
    const char *name; /* NULL ends the table */
    const char *help; /* NULL: the option makes no sense here, and is taken but never listed */
};

enum { MAX_OPTION_TABLES = 4 };

/* The formats of most commands. One that has further formats lists those after these two. */
enum { FORMAT_TEXT, FORMAT_JSON };

/* One call of a command. main() owns it and all that it holds. */
struct invocation {
    const struct subcommand *command;
    void *settings; /* the command's own struct, in which an option that was not given is zero */
    struct strlist operands;
    const char *format_name;  /* as --format gave it, or NULL */
    int format;               /* its index among the command's formats */
    struct progress progress; /* its observer shows notes and progress on standard error */
    struct platform platform; /* zeroed until invocation_open_platform() */
    struct strbuf out;        /* the result, which is dropped if run() fails */
    struct strbuf advice;     /* goes to standard error, after the result or the error */
    bool out_failed;          /* a part of the result could not be written */
    enum exit_status status;  /* if run() fails and leaves EXIT_DONE here, it becomes EXIT_USAGE */
};

struct subcommand {
    const char *name;
    const char *operands, *summary, *description, *example; /* for the help */
    const struct option *options[MAX_OPTION_TABLES];        /* all fill the same settings */
    const struct own_help *own_help;                        /* may be NULL */
    const char *const *formats; /* what --format takes, the default first; ends in NULL */
    size_t settings_size;
    size_t min_operands;
    size_t max_operands;
    /* Does the work, and adds the result to @call's @out. */
    bool (*run)(struct invocation *call, struct error *err);
};

extern const struct subcommand measure_command, run_command, compare_command, report_command,
    inspect_command, trend_command, import_command, merge_command, decide_command, verify_command,
    profile_command, init_command, replicate_command, diff_command, calibrate_command,
    doctor_command, clean_command, audit_command, bisect_command, check_command;

/* Returns option number @index of @command, counting through its tables, or NULL after the last. */
const struct option *subcommand_option(const struct subcommand *command, size_t index);
/* Returns what @command says about its @option, or NULL if it does not list that option. */
const char *subcommand_help(const struct subcommand *command, const struct option *option);
/* Sets *@index to the place of @word among the NULL-terminated @names. Fails with a suggestion if
 * it is none of them, naming the @option. A NULL @word leaves *@index as it is. */
bool option_choose(int *index, const char *option, const char *word, const char *const *names,
                   struct error *err);

/* Fills the settings and operands of @call from @args, the words after the command's name. */
bool invocation_parse(struct invocation *call, const struct subcommand *command, char **args,
                      struct error *err);
/* Opens @call's platform, for a command that runs workloads. See platform_open() for when. */
bool invocation_open_platform(struct invocation *call, struct error *err);
/* Adds the text report of @findings to the result. */
void invocation_add_report(struct invocation *call, const struct findings *findings);
/* Prints a @piece of the result of @invocation, as a drain does. A failure is handled as by
 * invocation_flush(), and nothing more of the result is printed after it. */
void invocation_print(void *invocation, const struct strbuf *piece);
/* Prints and empties the result and the advice. A command calls it only if more output follows.
 * If the result cannot be written, it says so, and a status of EXIT_DONE becomes EXIT_USAGE. */
void invocation_flush(struct invocation *call);
void invocation_release(struct invocation *call);

/* Sets the exit status and yields false, for a run() whose error is not one of usage. */
static inline bool invocation_fail(struct invocation *call, enum exit_status status)
{
    call->status = status;
    return false;
}
