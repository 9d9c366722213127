#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/import/extract.h"
#include "analysis/import/import.h"
#include "analysis/proof/proof.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_write_parts((const char *const[]){"a", "b", NULL}, bytes, size);
    AUTO_FREE char *first = path_join(fuzz_folder(), "a");
    AUTO_FREE char *second = path_join(fuzz_folder(), "b");
    AUTO_FREE char *text = xstrndup(size ? (const char *)bytes : "", size);
    struct error err = {0};
    double number;
    fuzz_accepted(extract_by_path(&number, "results.0.mean", text, &err), &err);
    AUTO(study) study = {0};
    if (!fuzz_accepted(import_study(&study, first, path_exists(second) ? second : NULL,
                                    &(struct strlist){0}, &err),
                       &err))
        return 0;
    for (size_t w = 0; w < study.targets[0].workload_count; w++) {
        const struct workload_record *workload = &study.targets[0].workloads[w];
        AUTO(proof) proof = proof_of(&study.plan, study.targets, workload);
        require(study_name_is_valid(workload->name) && workload->unpaired &&
                proof.status == PROOF_UNPROVEN);
    }
    fuzz_report(&study);
    return 0;
}
