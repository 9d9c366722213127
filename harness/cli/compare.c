#include "analysis/base/text.h"
#include "harness/cli/measuring.h"
#include "harness/cli/platform.h"
#include "harness/cli/ready_commands.h"

static bool compare(struct session *session, const struct strlist *commands,
                    const struct measuring *options, struct error *err)
{
    AUTO(plan) plan = {0};
    if (!*text_chomp(commands->items[0]) || !*text_chomp(commands->items[1]))
        return session_refuse(session, err, "a command is empty");
    if (!(options->resume ? measuring_resume(session, options, err)
                          : measuring_plan(&plan, options, err))) {
        session->refused = true;
        return false;
    }
    plan.metric = xstrdup(options->metric);
    plan.check_output = options->check_output;
    plan.timeout_s = options->timeout_s;
    /* What --resume does not repeat is as it was. */
    const struct plan *stored = &session->study.plan;
    struct ready_commands ready = {{commands->items[0], commands->items[1]},
                                   options->timeout_s > 0  ? options->timeout_s
                                   : stored->timeout_s > 0 ? stored->timeout_s
                                                           : DEFAULT_TIMEOUT_S,
                                   options->check_output || stored->check_output,
                                   options->metric ? options->metric : stored->metric};
    return ready_commands_compare(session, options->resume ? NULL : &plan, &ready, options->output,
                                  err);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(measuring) options = {0};
    AUTO(strlist) commands = {0};
    int status;
    if (!command_line_parse(command, args, &options, &commands, &status))
        return status;
    STRLIST_ADD(&options.variants, "A", "B");
    AUTO(platform) platform = {0};
    struct error err;
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(&platform, &progress.observer);
    bool ok = compare(&session, &commands, &options, &err);
    progress_release(&progress);
    return measuring_finish(&session, ok, &err);
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct measuring, output), "DIR",
     "store the study there (default: nothing is stored)"},
    {"timeout", 0, OPTION_SECONDS, offsetof(struct measuring, timeout_s), "SECONDS",
     "the limit for one run (default 300)"},
    {"metric", 0, OPTION_TEXT, offsetof(struct measuring, metric), "NAME",
     "the primary metric (default: cpu_time in lockstep, otherwise wall_time)"},
    {"check-output", 0, OPTION_FLAG, offsetof(struct measuring, check_output), NULL,
     "make the result invalid if the commands print different things"},
    {0},
};

const struct cli_command compare_command = {
    .name = "compare",
    .operands = "'CMD A' 'CMD B'",
    .summary = "measure two ready commands the same way",
    .description = "Measures B against A in pinned pairs. Nothing is built, so the result is "
                   "unproven and holds for these two binaries only. In lockstep both run at once: "
                   "if they write the same file or use the same port, add --schedule sequential.",
    .example = "fpab compare 'gzip -6 -c data' 'gzip -7 -c data' --time-limit 20",
    .options = options,
    .shared_options = measuring_options,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
