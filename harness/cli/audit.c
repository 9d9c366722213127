#include "analysis/audit/culprits_output.h"
#include "analysis/audit/ranking_output.h"
#include "analysis/base/secrets.h"
#include "harness/audit/live.h"
#include "harness/audit/scan.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/profile/records.h"
#include "harness/suite/policy_file.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_CSV, FORMAT_HTML };
static const char *const format_names[] = {"text", "json", "md", "csv", "html", NULL};

enum { ROWS = 20, DEFAULT_SECONDS = 10 };

struct settings {
    const char *format_name;
    int format;
    bool details;
    const char *policy;
    bool gate;
    const char *command;
    uint64_t pid;
    bool system;
    double time_limit_s;
    uint64_t frequency, stack_bytes;
    struct strlist rebuild;
};

static void settings_release(struct settings *settings)
{
    strlist_release(&settings->rebuild);
}

static bool is_live(const struct settings *settings)
{
    return settings->command || settings->pid || settings->system;
}

static bool check(struct settings *settings, const struct strlist *paths, struct error *err)
{
    if ((settings->command != NULL) + (settings->pid > 0) + settings->system + (paths->count > 0) >
        1)
        return error_set(err, "audit one thing at a time: paths, --command, --pid or --system%s",
                         settings->command && paths->count ? " (put the whole command in quotes)"
                                                           : "");
    if (is_live(settings) && (settings->policy || settings->gate))
        return error_set(err, "--policy and --gate are for files at rest (remove them)");
    if (!is_live(settings) && (settings->time_limit_s > 0 || settings->frequency ||
                               settings->stack_bytes || settings->rebuild.count))
        return error_set(err, "--time-limit, --rebuild, --frequency and --stack-sample-size need "
                              "--command, --pid or --system");
    if (settings->stack_bytes % 8 || settings->stack_bytes > MAX_STACK_BYTES)
        return error_set(err, "--stack-sample-size takes a multiple of 8 up to %d",
                         MAX_STACK_BYTES);
    return command_line_choose(&settings->format, "--format", settings->format_name, format_names,
                               err);
}

static size_t rows_of(const struct settings *settings)
{
    return settings->details || settings->format == FORMAT_HTML ? SIZE_MAX : ROWS;
}

static void lay_out(struct strbuf *out, struct sections sections, const struct settings *settings,
                    const char *title)
{
    if (settings->format == FORMAT_HTML)
        sections_page(out, &sections, title);
    else if (settings->format == FORMAT_MARKDOWN)
        sections_markdown(out, &sections, title);
    else
        sections_text(out, &sections, terminal_width());
    sections_release(&sections);
}

static bool passes_gate(const struct ranking *ranking, struct error *err)
{
    if (ranking->violations)
        return error_set(
            err,
            "the gate fails: frame pointers are lacking without permission in %zu of %zu packages",
            ranking->violations, ranking->count);
    if (ranking->unjudged)
        return error_set(err,
                         "the gate fails: %zu of %zu packages could not be judged (mend what the "
                         "audit says of each, or list it under 'opted_out' in the policy)",
                         ranking->unjudged, ranking->count);
    return ranking->looked_at ||
           error_set(err, "the gate fails: it found no program or library for x86-64 or aarch64 "
                          "to audit (check the paths)");
}

static int audit_files(const struct settings *settings, const struct strlist *paths)
{
    AUTO(policy) policy = POLICY_INIT;
    AUTO(inventory) inventory = {0};
    struct error err;
    struct progress progress;
    progress_init(&progress);
    bool ok = policy_file_load(&policy, settings->policy, &err) &&
              scan_files(&inventory, paths, &progress.observer, &err);
    progress_release(&progress);
    if (!ok)
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(ranking)
    ranking = ranking_of(&inventory, settings->policy || settings->gate ? &policy : NULL);
    AUTO(strbuf) out = {0};
    if (settings->format == FORMAT_JSON)
        ranking_json(&out, &ranking);
    else if (settings->format == FORMAT_CSV)
        ranking_csv(&out, &ranking);
    else
        lay_out(&out, ranking_sections(&ranking, rows_of(settings)), settings,
                "Which packages have frame pointers");
    int status = terminal_print(&out);
    if (status || !settings->gate || passes_gate(&ranking, &err))
        return status;
    return terminal_fail(&err, EXIT_GATE);
}

static int audit_stacks(const struct settings *settings)
{
    AUTO(stacks)
    stacks = {.subject = settings->command ? SUBJECT_COMMAND
                         : settings->pid   ? SUBJECT_PROCESS
                                           : SUBJECT_SYSTEM,
              .command = xstrdup(settings->command),
              .pid = settings->pid,
              .frequency = settings->frequency,
              .stack_bytes = settings->stack_bytes ? settings->stack_bytes : DEFAULT_STACK_BYTES};
    double limit_s = settings->time_limit_s > 0 ? settings->time_limit_s
                     : settings->command        ? INFINITY
                                                : DEFAULT_SECONDS;
    struct error err;
    struct progress progress;
    progress_init(&progress);
    bool ok = live_audit(&stacks, limit_s, &progress.observer, &err);
    progress_release(&progress);
    if (!ok)
        return terminal_fail(&err, EXIT_USAGE);
    if (stacks.command)
        string_replace(&stacks.command, secrets_hide(stacks.command));
    AUTO(culprits) culprits = culprits_of(&stacks, &settings->rebuild);
    AUTO(strbuf) out = {0};
    if (settings->format == FORMAT_JSON)
        culprits_json(&out, &culprits);
    else if (settings->format == FORMAT_CSV)
        culprits_csv(&out, &culprits);
    else
        lay_out(&out, culprits_sections(&culprits, rows_of(settings)), settings,
                "Where stacks break");
    int status = terminal_print(&out);
    if (status || !stacks.failure)
        return status;
    error_format(&err, "the command %s", stacks.failure);
    return terminal_fail(&err, EXIT_FAILED);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(settings) settings = {.format_name = "text"};
    AUTO(strlist) paths = {0};
    int status;
    if (!command_line_parse(command, args, &settings, &paths, &status))
        return status;
    struct error err;
    if (!check(&settings, &paths, &err))
        return terminal_fail(&err, EXIT_USAGE);
    return is_live(&settings) ? audit_stacks(&settings) : audit_files(&settings, &paths);
}

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, AT(format_name), "FORMAT", "text (default), json, md, csv or html"},
    {"details", 0, OPTION_FLAG, AT(details), NULL,
     "list all rows in text and md, not the first 20"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "its 'opted_out' lists the packages that may lack frame pointers"},
    {"gate", 0, OPTION_FLAG, AT(gate), NULL,
     "exit with 1 if any other lacks them or cannot be judged, or if there is nothing to audit"},
    {"command", 0, OPTION_TEXT, AT(command), "SCRIPT",
     "run this through sh, and sample it; its output is dropped"},
    {"pid", 0, OPTION_COUNT, AT(pid), "N", "sample this process and its descendants"},
    {"system", 0, OPTION_FLAG, AT(system), NULL, "sample all processes, which needs CAP_PERFMON"},
    {"time-limit", 0, OPTION_SECONDS, AT(time_limit_s), "SECONDS",
     "sample for this long (default 10; a command, until it ends)"},
    {"rebuild", 0, OPTION_LIST, AT(rebuild), "LIST",
     "predict the gain from these packages or files (default: those that gain most)"},
    {"frequency", 0, OPTION_COUNT, AT(frequency), "HZ",
     "stacks a second on each CPU (default 997; less for a system of many)"},
    {"stack-sample-size", 0, OPTION_COUNT, AT(stack_bytes), "BYTES",
     "of stack to copy for DWARF and SFrame (default 32000)"},
    {0},
};

const struct cli_command audit_command = {
    .name = "audit",
    .operands = "[PATH...]",
    .summary = "find the packages that lack frame pointers, and the stacks they break",
    .description =
        "Tells which packages have frame pointers, unwind tables and SFrame, worst first, and runs "
        "none of them. A PATH is a folder, a program, a library, a .deb or an .rpm; the default is "
        "all that is installed. With --command, --pid or --system, it samples what runs instead, "
        "and tells how many stacks are whole, who breaks the rest, and what a rebuild would gain.",
    .example = "fpab audit --command 'jq length big.json'",
    .options = options,
    .max_operands = SIZE_MAX,
    .run = run,
};
