#include "analysis/decide/goal.h"
#include "analysis/findings/replay.h"
#include "analysis/report/table.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"

static int run(const struct cli_command *command, char **args)
{
    AUTO(strlist) operands = {0};
    int status;
    if (!command_line_parse(command, args, NULL, &operands, &status))
        return status;
    const char *dir = operands.items[0];
    AUTO(study) study = {0};
    AUTO(strlist) problems = {0};
    struct error err;
    size_t files = seal_check(&problems, dir), rounds = 0, unfinished = 0;
    if (study_load(&study, dir, &err)) {
        replay_study(&problems, &study);
        goal_verify(&problems, &study);
    } else if (study.format > STUDY_FORMAT || (!files && !study.format)) {
        return terminal_fail(&err, EXIT_USAGE);
    } else {
        strlist_add(&problems, err.text);
    }
    for (size_t t = 0; t < study.target_count; t++)
        for (size_t i = 0; i < study.targets[t].damaged_files.count; i++)
            strlist_take(&problems, xasprintf("targets/%s/%s is damaged", study.targets[t].name,
                                              study.targets[t].damaged_files.items[i]));
    for (size_t t = 0; t < study.target_count; t++)
        for (size_t w = 0; w < study.targets[t].workload_count; w++) {
            const struct workload_record *workload = &study.targets[t].workloads[w];
            rounds += workload->series.count;
            unfinished += workload->state != WORKLOAD_DONE;
        }

    AUTO(strbuf) out = {0};
    AUTO_FREE char *sound = xasprintf(
        "OK: %zu files match their checksums, and %zu rounds follow from the plan and the seed.",
        files, rounds);
    paragraph_render(&out, "", problems.count ? "FAILED:" : sound, terminal_width());
    for (size_t i = 0; i < problems.count; i++)
        paragraph_render(&out, "- ", problems.items[i], terminal_width());
    if (!problems.count && unfinished)
        strbuf_printf(&out, "Workloads that failed or are unfinished: %zu.\n", unfinished);
    paragraph_render(&out, "",
                     "This is no signature: whoever can edit a study can make new checksums. To "
                     "test its claims, run it again.",
                     terminal_width());
    status = terminal_print(&out);
    return problems.count ? EXIT_GATE : status;
}

const struct cli_command verify_command = {
    .name = "verify",
    .operands = "DIR",
    .summary = "check that a study is whole and unedited",
    .description = "Checks a study's files against its checksums, and its samples against its plan "
                   "and seed. It needs no builds and runs nothing from the study. It exits with 1 "
                   "if something is wrong. It is no signature.",
    .example = "fpab verify lua-study",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
