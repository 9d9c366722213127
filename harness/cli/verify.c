#include "analysis/decide/goal.h"
#include "analysis/render/table.h"
#include "analysis/stopping/replay.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"

/* Adds the verdict on one study, and returns its exit status. Only bad input sets @err. */
static int verify(struct strbuf *out, const char *dir, const char *lead, struct error *err)
{
    AUTO(study) study = {0};
    AUTO(strlist) problems = {0};
    size_t files = seal_check(&problems, dir), pairs = 0, unfinished = 0;
    if (study_load(&study, dir, err)) {
        replay_study(&problems, &study);
        goal_verify(&problems, &study);
    } else if (study.format > STUDY_FORMAT || (!files && !study.format)) {
        return EXIT_USAGE;
    } else {
        strlist_add(&problems, err->text);
    }
    for (size_t t = 0; t < study.target_count; t++)
        for (size_t i = 0; i < study.targets[t].damaged_files.count; i++)
            strlist_take(&problems, xasprintf("targets/%s/%s is damaged", study.targets[t].name,
                                              study.targets[t].damaged_files.items[i]));
    for (size_t t = 0; t < study.target_count; t++)
        for (size_t w = 0; w < study.targets[t].workload_count; w++) {
            const struct workload_record *workload = &study.targets[t].workloads[w];
            pairs += workload->series.count;
            unfinished += workload->state != WORKLOAD_DONE;
        }

    AUTO_FREE char *sound = xasprintf(
        "OK: %zu files match their checksums, and %zu rounds follow from the plan and the seed.",
        files, pairs);
    AUTO_FREE char *verdict = xasprintf("%s%s", lead, problems.count ? "FAILED:" : sound);
    paragraph_render(out, "", verdict, terminal_width());
    for (size_t i = 0; i < problems.count; i++)
        paragraph_render(out, "- ", problems.items[i], terminal_width());
    if (!problems.count && unfinished)
        strbuf_printf(out, "Workloads that failed or are unfinished: %zu.\n", unfinished);
    return problems.count ? EXIT_GATE : EXIT_DONE;
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(strlist) operands = {0};
    AUTO(strlist) paths = {0};
    int status;
    if (!command_line_parse(command, args, NULL, &operands, &status))
        return status;
    struct error err;
    /* One that has lost its header is for verify() to judge. */
    for (size_t i = 0; i < operands.count; i++)
        if (!studies_find(&paths, &(struct strlist){&operands.items[i], 1}, &err))
            strlist_add(&paths, operands.items[i]);
    AUTO(strbuf) out = {0};
    bool failed = false;
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *lead = paths.count > 1 ? xasprintf("%s: ", paths.items[i]) : xstrdup("");
        status = verify(&out, paths.items[i], lead, &err);
        if (status == EXIT_USAGE)
            return terminal_fail(&err, status);
        failed |= status == EXIT_GATE;
    }
    paragraph_render(&out, "",
                     "This is no signature: whoever can edit a study can make new checksums. To "
                     "test its claims, repeat it with 'fpab replicate'.",
                     terminal_width());
    status = terminal_print(&out);
    return failed ? EXIT_GATE : status;
}

const struct cli_command verify_command = {
    .name = "verify",
    .operands = "DIR...",
    .summary = "check that a study is whole and unedited",
    .description = "Checks a study's files against its checksums, and its samples against its plan "
                   "and seed. It needs no builds and runs nothing from the study. It exits with 1 "
                   "if something is wrong. It is no signature.",
    .example = "fpab verify lua-study",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
