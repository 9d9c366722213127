#include "analysis/report/flames.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "analysis/trend/summary.h"
#include "analysis/trend/trend.h"
#include "analysis/trend/trend_output.h"
#include "tests/fuzz/fuzz.h"

static void follow_history(void)
{
    AUTO(summary) night = {0};
    struct error err = {0};
    if (!fuzz_accepted(summarise_folder(&night, fuzz_folder(), &err), &err))
        return;
    AUTO(policy) policy = POLICY_INIT;
    const struct summary nights[] = {night, night, night};
    AUTO(trend) trend = trend_of(nights, COUNT_OF(nights), &policy);
    AUTO(strbuf) out = {0};
    const struct trend_output_options options = {80, GATE_STRICT};
    trend_find_gaps(&trend, &policy, 0);
    trend_text(&out, &trend, &options);
    trend_markdown(&out, &trend, &options);
    trend_json(&out, &trend, &options);
    trend_html(&out, &trend, &options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_write_parts(
        (const char *const[]){STUDY_FILE, "targets/demo/" TARGET_FILE, "targets/demo/" SAMPLES_FILE,
                              "targets/demo/profile-calls.json", SEAL_FILE, SUMMARY_FILE, NULL},
        bytes, size);
    AUTO(strlist) problems = {0};
    seal_check(&problems, fuzz_folder());
    follow_history();
    AUTO(study) study = {0};
    struct error err = {0};
    if (!fuzz_accepted(study_load(&study, fuzz_folder(), &err), &err))
        return 0;
    fuzz_report(&study);
    for (size_t w = 0; study.target_count && w < study.targets[0].workload_count; w++) {
        const struct profile *profile = study.targets[0].workloads[w].profile;
        AUTO(strbuf) out = {0};
        if (profile)
            flame_folded(&out, profile, &profile->sides[0].by[UNWINDER_FRAMES].tree);
    }
    return 0;
}
