#include "harness/cli/ready_commands.h"

#include "harness/run/preflight.h"
#include "harness/run/resume.h"
#include "harness/run/rounds.h"

bool commands_compare(struct session *session, struct plan *plan,
                      const struct ready_commands *ready, const char *dir, struct error *err)
{
    AUTO_FREE char *both = xasprintf("%s\n%s", ready->commands[0], ready->commands[1]);
    struct workload workload = {.name = "commands",
                                .run = both,
                                .timeout_s = ready->timeout_s,
                                .check_output = ready->check_output,
                                .metric = (char *)ready->metric};
    struct target target = {.name = "compare", .workloads = &workload, .workload_count = 1};
    struct suite suite = {.targets = &target, .count = 1};
    if (!preflight_check(plan ? plan : &session->study.plan, &suite, err) ||
        !(plan ? session_create(session, plan, &suite, dir, err)
               : resume_requeue(session, &suite, err))) {
        session->refused = true;
        return false;
    }
    const struct side sides[] = {{.command = ready->commands[0]}, {.command = ready->commands[1]}};
    return rounds_run(session, &target, 0, sides, err);
}
