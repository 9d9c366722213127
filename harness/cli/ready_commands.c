#include "harness/cli/ready_commands.h"

#include "analysis/base/secrets.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"

bool ready_commands_compare(struct session *session, struct plan *plan,
                            const struct ready_commands *ready, const char *dir, struct error *err)
{
    AUTO(strlist) commands = {0};
    STRLIST_ADD(&commands, ready->commands[0], ready->commands[1]);
    secrets_learn(ready->commands[0]);
    secrets_learn(ready->commands[1]);
    AUTO_FREE char *both = xasprintf("%s\n%s", ready->commands[0], ready->commands[1]);
    struct workload workload = {.name = "commands",
                                .run = both,
                                .side_runs = commands,
                                .timeout_s = ready->timeout_s,
                                .check_output = ready->check_output,
                                .note_output = true,
                                .metric = (char *)ready->metric};
    struct target target = {.name = "compare", .workloads = &workload, .workload_count = 1};
    struct suite suite = {.targets = &target, .count = 1};
    AUTO(pipeline) pipeline = {0};
    session->refused = !preflight_prepare(&pipeline, session, &suite, plan, ORIGIN_COMMAND, err) ||
                       (plan && !session_create(session, plan, &suite, dir, NULL, err));
    struct target_step step = pairs_step(session);
    return !session->refused && pipeline_run(&pipeline, &step, err);
}
