#include "analysis/render/table.h"
#include "analysis/stopping/replay.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "harness/cli/command.h"

/* Adds the verdict on one study to the result. Fails only if @dir holds no readable study. */
static bool verify(struct invocation *call, const char *dir, const char *prefix, struct error *err)
{
    struct strbuf *out = &call->out;
    AUTO(study) study = {0};
    AUTO(strlist) problems = {0};
    size_t files = seal_check(&problems, dir), pairs = 0, unfinished = 0;
    if (study_load(&study, dir, err)) {
        replay_study(&problems, &study);
    } else if (study.format > STUDY_FORMAT || (!files && !study.format)) {
        return false;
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
    AUTO_FREE char *verdict = xasprintf("%s%s", prefix, problems.count ? "FAILED:" : sound);
    paragraph_render(out, "", verdict, terminal_width());
    for (size_t i = 0; i < problems.count; i++)
        paragraph_render(out, "- ", problems.items[i], terminal_width());
    if (!problems.count && unfinished)
        strbuf_printf(out, "Workloads that failed or are unfinished: %zu.\n", unfinished);
    call->status = problems.count ? EXIT_GATE : call->status;
    return true;
}

static bool run(struct invocation *call, struct error *err)
{
    AUTO(strlist) dirs = {0};
    struct error headerless; /* verify() judges a study that has lost its header */
    for (size_t i = 0; i < call->operands.count; i++)
        if (!studies_find(&dirs, &(struct strlist){&call->operands.items[i], 1}, &headerless))
            strlist_add(&dirs, call->operands.items[i]);
    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_FREE char *prefix = dirs.count > 1 ? xasprintf("%s: ", dirs.items[i]) : xstrdup("");
        if (!verify(call, dirs.items[i], prefix, err))
            return invocation_fail(call, EXIT_USAGE);
    }
    paragraph_render(&call->out, "",
                     "This is no signature: whoever can edit a study can make new checksums. To "
                     "test its claims, repeat it with 'fpab replicate'.",
                     terminal_width());
    return true;
}

const struct subcommand verify_command = {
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
