#include "analysis/base/file.h"
#include "harness/suite/suite.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_write_parts((const char *const[]){"suite.yaml", "lua.yaml", "glibc.yaml", NULL}, bytes,
                     size);
    AUTO(strlist) paths = {0};
    strlist_take(&paths, path_join(fuzz_folder(), "suite.yaml"));
    AUTO(suite) suite = {0};
    struct error err = {0};
    if (!fuzz_accepted(suite_load(&suite, &paths, &err), &err))
        return 0;
    size_t total = suite.count + suite.library_count;
    for (size_t t = 0; t < total; t++) {
        const struct target *target = &suite.targets[t];
        require(study_name_is_valid(target->name) && suite_find(&suite, target->name) == t);
        require(target->prebuilt ? target->prebuilt_count > 1
                                 : target->source_count && (target->build || target->packaging));
        require((t < suite.count) == (target->workload_count > 0));
        for (size_t i = 0; i < target->uses.count; i++)
            require(suite_find(&suite, target->uses.items[i]) < total);
        for (size_t i = 0; i < target->workload_count; i++)
            require(study_name_is_valid(target->workloads[i].name) && target->workloads[i].run &&
                    target->workloads[i].timeout_s > 0);
    }
    return 0;
}
