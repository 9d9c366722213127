#include <math.h>

#include "harness/suite/policy_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_FREE char *path = fuzz_write("policy.yaml", bytes, size);
    AUTO(policy) policy = POLICY_INIT;
    struct error err = {0};
    if (!fuzz_accepted(policy_file_load(&policy, path, &err), &err))
        return 0;
    require(policy.confidence_pct >= 50 && policy.confidence_pct < 100);
    for (size_t i = 0; i <= policy.exception_count; i++) {
        struct exception terms = policy_for(&policy, i ? policy.exceptions[i - 1].package : NULL);
        require(terms.budget_pct > 0 && terms.worst_budget_pct > 0 && isfinite(terms.budget_pct));
        require(!i || terms.reason);
    }
    require(!policy_acknowledges(&policy, "lua", "calls", "9999-99-99T00:00:00Z"));
    return 0;
}
