#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "harness/builder/build_trace.h"
#include "harness/cli/help.h"
#include "harness/exec/runner.h"
#include "harness/exec/spin.h"
#include "harness/process/interrupt.h"
#include "harness/shim/shim.h"

/* In the order of the help. */
static const struct subcommand *const commands[] = {
    &measure_command,   &run_command,       &compare_command,
    &report_command,    &profile_command,   &audit_command,
    &decide_command,    &replicate_command, &verify_command,
    &diff_command,      &trend_command,     &check_command,
    &bisect_command,    &merge_command,     &import_command,
    &inspect_command,   &init_command,      &doctor_command,
    &calibrate_command, &clean_command,     NULL,
};

static bool asks_for_help(char **args)
{
    for (; *args && !text_equal(*args, "--"); args++)
        if (text_equal(*args, "--help") || text_equal(*args, "-h"))
            return true;
    return false;
}

static bool call_command(struct invocation *call, const char *name, char **args, struct error *err)
{
    AUTO(strlist) names = {0};
    const struct subcommand *const *found = commands;
    for (; *found && !text_equal((*found)->name, name); found++)
        strlist_add(&names, (*found)->name);
    if (!*found) {
        AUTO_FREE char *hint = text_suggest(name, &names);
        return error_set(err, "unknown command '%s' (%s)", name, hint);
    }
    if (!asks_for_help(args))
        return invocation_parse(call, *found, args, err) && (*found)->run(call, err);
    help_command(&call->out, *found);
    return true;
}

static bool dispatch(struct invocation *call, char **args, struct error *err)
{
    if (text_equal(args[0], "help") && args[1])
        return help_topic(&call->out, args[1]) ||
               call_command(call, args[1], (char *[]){"--help", NULL}, err);
    if (text_equal(args[0], "__manual") && help_manual(&call->out, args[1], commands))
        return true;
    if (!args[0]) {
        help_overview(&call->advice, commands);
        call->status = EXIT_USAGE;
    } else if (text_equal(args[0], "--version")) {
        strbuf_puts(&call->out, "fpab " FPAB_VERSION "\n");
    } else if (text_index(args[0], (const char *const[]){"--help", "-h", "help", NULL}) >= 0) {
        help_overview(&call->out, commands);
    } else {
        return call_command(call, args[0], args + 1, err);
    }
    return true;
}

/* Does what the user typed, prints the result or the error, and returns the exit status. */
static int run_for_user(char **args)
{
    AUTO(invocation) call = {0};
    progress_init(&call.progress);
    struct error err;
    if (!dispatch(&call, args, &err)) {
        progress_clear(&call.progress);
        terminal_print_error(&err);
        strbuf_release(&call.out);
        call.status = call.status ? call.status : EXIT_USAGE;
    }
    invocation_flush(&call);
    return (int)call.status;
}

/* fpab starts itself under hidden commands: as a build's compiler, the tracer of a build, the
 * runner of a lane, and the workload of `calibrate`. */
static int run(char **args)
{
    if (text_equal(args[0], RUNNER_COMMAND))
        runner_serve_lane(args + 1);
    uint64_t steps;
    if (text_equal(args[0], SPIN_COMMAND) && args[1] && quantity_count(args[1], &steps)) {
        spin(steps);
        _exit(EXIT_DONE); /* exit handlers would be timed too */
    }
    struct error err;
    int status;
    if (text_equal(args[0], BUILD_TRACE_COMMAND))
        build_trace_run(args + 1, &err); /* returns only if it fails */
    else if (!text_equal(args[0], SHIM_COMMAND))
        return run_for_user(args);
    else if (shim_run(args + 1, &status, &err))
        return status;
    terminal_print_error(&err);
    return EXIT_FAILED;
}

int main(int argc, char **argv)
{
    /* If a standard stream were closed, the next file opened would take its place. */
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_USAGE;
    int status = run(argv + (argc > 0));
    /* Dying of the signal tells a calling script to stop too. */
    if (interrupt_signal()) {
        signal(interrupt_signal(), SIG_DFL);
        raise(interrupt_signal());
    }
    return status;
}
