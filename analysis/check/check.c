#include "analysis/check/check.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

const char *const check_result_names[] = {"skipped", "passed", "unsettled",
                                          "error",   "failed", NULL};

static const struct note *obstacle_of(const struct workload_findings *workload)
{
    if (workload->failed)
        return workload->record->failure ? workload->record->failure : workload->target->failure;
    return workload->proof.status == PROOF_INVALID ? workload->proof.reason : NULL;
}

static enum side_commit commit_named(const struct plan *plan, const struct note *note)
{
    for (; note; note = note->cause) {
        const char *label = note_detail(note, "side");
        int side = label ? text_index(label, (const char *const *)plan->variants.items) : -1;
        if (side >= 0)
            return plan->sides[side].commit;
    }
    return COMMIT_ONLY;
}

/* A failure at the base is named only if the head has passed the same run. A build of the base
 * that fails leaves open whether the head would build. */
static enum check_result result_of_obstacle(const struct workload_check *own)
{
    const struct note *obstacle = own->obstacle;
    if (own->blamed == COMMIT_BASE && note_is(obstacle, CODE_RUN_FAILED))
        return CHECK_SKIPPED;
    bool broken = own->findings->failed || note_is(obstacle, CODE_OUTPUTS_DIFFER);
    return own->blamed == COMMIT_HEAD && broken ? CHECK_FAILED : CHECK_ERROR;
}

static bool has_output_changed(const struct workload_record *record)
{
    const struct side_record *sides = record->sides;
    return record->side_count == CHANGE_SIDES &&
           text_equal(sides[BASE_OMIT].output_sha256, sides[BASE_FP].output_sha256) &&
           text_equal(sides[HEAD_OMIT].output_sha256, sides[HEAD_FP].output_sha256) &&
           !text_equal(sides[BASE_FP].output_sha256, sides[HEAD_FP].output_sha256);
}

static struct workload_check check_workload(const struct workload_findings *workload,
                                            const struct plan *plan)
{
    const struct workload_record *record = workload->record;
    struct workload_check own = {.findings = workload,
                                 .obstacle = obstacle_of(workload),
                                 .gate = {{NO_INTERVAL, NO_INTERVAL},
                                          {STANDING_UNKNOWN, STANDING_UNKNOWN},
                                          STANDING_UNKNOWN,
                                          .pairs = 0},
                                 .lost = lost_frames_of(workload->target, record),
                                 .output_changed = has_output_changed(record)};
    own.blamed = commit_named(plan, own.obstacle);
    if (!workload->left_out && record->state == WORKLOAD_DONE)
        own.gate = gate_of(plan, record);
    for (enum gate_test test = 0; test < GATE_TESTS; test++)
        if (standing_fails(own.gate.standings[test]))
            own.suspects[test] = suspects_of(plan, record, test);
    own.result = own.lost.any || standing_fails(own.gate.worst) ? CHECK_FAILED
                 : own.obstacle                                 ? result_of_obstacle(&own)
                 : own.gate.worst == STANDING_UNKNOWN           ? CHECK_ERROR
                 : own.gate.worst == STANDING_OPEN              ? CHECK_UNSETTLED
                                                                : CHECK_PASSED;
    return own;
}

struct check check_of(const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    struct check check = {.findings = findings, .change = plan->change};
    for (size_t w = 0; w < findings->workload_count; w++) {
        struct workload_check own = check_workload(&findings->workloads[w], plan);
        *ARRAY_PUSH(check.workloads, check.count) = own;
        check.result = own.result > check.result ? own.result : check.result;
        const struct workload_record *record = findings->workloads[w].record;
        check.measuring_s += record->series.spent_s +
                             (record->functions ? fmax(record->functions->sampling_s, 0) : 0);
    }
    check.result = check.result == CHECK_SKIPPED ? CHECK_ERROR : check.result;
    return check;
}

void check_release(struct check *check)
{
    for (size_t w = 0; w < check->count; w++) {
        lost_frames_release(&check->workloads[w].lost);
        for (enum gate_test test = 0; test < GATE_TESTS; test++)
            suspects_release(&check->workloads[w].suspects[test]);
    }
    free(check->workloads);
}
