#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "harness/builder/build_trace.h"
#include "harness/cli/manual.h"
#include "harness/cli/terminal.h"
#include "harness/cli/topics.h"
#include "harness/exec/runner.h"
#include "harness/exec/spin.h"
#include "harness/process/interrupt.h"
#include "harness/shim/shim.h"

static const struct cli_command *const commands[] = {
    &measure_command, &run_command,    &compare_command,   &report_command, &profile_command,
    &audit_command,   &decide_command, &replicate_command, &verify_command, &diff_command,
    &trend_command,   &bisect_command, &merge_command,     &import_command, &inspect_command,
    &init_command,    &doctor_command, &calibrate_command, &clean_command,  NULL,
};

static void overview(struct strbuf *out)
{
    strbuf_puts(out, "Usage: fpab COMMAND [OPTION]...\n\n");
    paragraph_render(
        out, "", "Measures what frame pointers cost a package, with honest intervals.\n\nCommands:",
        terminal_width());
    for (size_t i = 0; commands[i]; i++) {
        AUTO_FREE char *lead = xasprintf("  %-10s ", commands[i]->name);
        paragraph_render(out, lead, commands[i]->summary, terminal_width());
    }
    strbuf_putc(out, '\n');
    paragraph_render(out, "",
                     "'fpab COMMAND --help' gives its options, 'fpab --version' the version. "
                     "'fpab help suite' and 'fpab help policy' list those files' keys, and 'fpab "
                     "help codes' the reason codes.",
                     terminal_width());
    paragraph_render(out, "Exit status: ", EXIT_STATUSES, terminal_width());
    strbuf_printf(out, "\nExample:\n  %s\n", measure_command.example);
}

static int dispatch(const char *name, char **args)
{
    AUTO(strlist) names = {0};
    for (size_t i = 0; commands[i]; i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i]->run(commands[i], args);
        strlist_add(&names, commands[i]->name);
    }
    AUTO_FREE char *hint = text_suggest(name, &names);
    struct error err;
    error_format(&err, "unknown command '%s' (%s)", name, hint);
    return terminal_fail(&err, EXIT_USAGE);
}

static int run(char **args)
{
    struct error err;
    int status;
    if (text_equal(args[0], SHIM_COMMAND))
        return shim_run(args + 1, &status, &err) ? status : terminal_fail(&err, EXIT_FAILED);
    if (text_equal(args[0], BUILD_TRACE_COMMAND)) {
        build_trace_run(args + 1, &err);
        return terminal_fail(&err, EXIT_FAILED);
    }
    if (text_equal(args[0], RUNNER_COMMAND))
        runner_serve_lane(args + 1);
    uint64_t steps;
    if (text_equal(args[0], SPIN_COMMAND) && args[1] && quantity_count(args[1], &steps)) {
        spin(steps);
        _exit(EXIT_DONE); /* exit handlers would be timed too */
    }
    AUTO(strbuf) out = {0};
    if (text_equal(args[0], "help") && args[1])
        return topic_render(&out, args[1]) ? terminal_print(&out)
                                           : dispatch(args[1], (char *[]){"--help", NULL});
    if (text_equal(args[0], MANUAL_COMMAND) && manual_render(&out, args[1], commands))
        return terminal_print(&out);
    if (text_equal(args[0], "--version"))
        strbuf_puts(&out, "fpab " FPAB_VERSION "\n");
    else if (!args[0] ||
             text_index(args[0], (const char *const[]){"--help", "-h", "help", NULL}) >= 0)
        overview(&out);
    else
        return dispatch(args[0], args + 1);
    if (args[0])
        return terminal_print(&out);
    fputs(strbuf_text(&out), stderr);
    return EXIT_USAGE;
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
