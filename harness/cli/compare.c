#include "harness/cli/compare.h"

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/cli/run.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"

struct compare_settings {
    struct study_options study;
    double timeout_s;
    bool check_output;
    const char *metric;
};

bool compare_commands(struct session *session, char *const *commands, struct plan *fresh,
                      const struct plan *rules, const char *dir, struct error *err)
{
    AUTO(strlist) sides = {0};
    STRLIST_ADD(&sides, commands[0], commands[1]);
    secrets_learn(commands[0]);
    secrets_learn(commands[1]);
    AUTO_FREE char *both = strlist_join(&sides, "\n");
    struct workload workload = {.name = "commands",
                                .run = both,
                                .side_runs = sides,
                                .timeout_s =
                                    rules->timeout_s > 0 ? rules->timeout_s : DEFAULT_TIMEOUT_S,
                                .check_output = rules->check_output,
                                .note_output = true,
                                .metric = rules->metric};
    struct target target = {.name = "compare", .workloads = &workload, .workload_count = 1};
    struct suite suite = {.targets = &target, .count = 1};
    AUTO(pipeline) pipeline = {0};
    session->refused = !preflight_prepare(&pipeline, session, &suite, fresh, ORIGIN_COMMAND, err) ||
                       (fresh && !session_create(session, fresh, &suite, dir, NULL, err));
    struct target_step step = pairs_step(session);
    return !session->refused && pipeline_run(&pipeline, &step, err);
}

static bool run(struct invocation *call, struct error *err)
{
    const struct compare_settings *settings = call->settings;
    char **commands = call->operands.items;
    if (!*text_chomp(commands[0]) || !*text_chomp(commands[1]))
        return error_set(err, "a command is empty");
    if (!invocation_open_platform(call, err))
        return false;
    struct study_options options = settings->study;
    options.variants = (struct strlist){(char *[]){"A", "B", NULL}, 2};
    AUTO(session) session = session_for(&call->platform, &call->progress.observer);
    AUTO(plan) plan = {0};
    if (!(options.resume ? study_options_resume(&session, &options, err)
                         : study_options_plan(&plan, &options, err)))
        return false;
    /* With --resume, an option that is not repeated keeps its stored value. */
    const struct plan *stored = &session.study.plan;
    plan.metric = xstrdup(settings->metric ? settings->metric : stored->metric);
    plan.check_output = settings->check_output || stored->check_output;
    plan.timeout_s = settings->timeout_s > 0 ? settings->timeout_s : stored->timeout_s;
    bool ok = compare_commands(&session, commands, options.resume ? NULL : &plan, &plan,
                               options.output, err);
    return run_finish(call, &session, ok, err);
}

#define AT(member) offsetof(struct compare_settings, member)

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, AT(study.output), "DIR",
     "store the study there (default: nothing is stored)"},
    {"timeout", 0, OPTION_SECONDS, AT(timeout_s), "SECONDS", "the limit for one run (default 300)"},
    {"metric", 0, OPTION_TEXT, AT(metric), "NAME",
     "the primary metric (default: cpu_time in lockstep, otherwise wall_time)"},
    {"check-output", 0, OPTION_FLAG, AT(check_output), NULL,
     "make the result invalid if the commands print different things"},
    {0},
};

const struct subcommand compare_command = {
    .name = "compare",
    .operands = "'CMD A' 'CMD B'",
    .summary = "measure two ready commands the same way",
    .description = "Measures B against A in pinned pairs. Nothing is built, so the result is "
                   "unproven and holds for these two binaries only. In lockstep both run at once: "
                   "if they write the same file or use the same port, add --schedule sequential.",
    .example = "fpab compare 'gzip -6 -c data' 'gzip -7 -c data' --time-limit 20",
    .options = {options, measuring_options},
    .settings_size = sizeof(struct compare_settings),
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
