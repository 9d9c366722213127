#include <stdlib.h>

#include "harness/audit/scan.h"
#include "harness/inspect/census.h"
#include "harness/inspect/object_code.h"
#include "harness/inspect/symbols.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_FREE char *path = fuzz_write("elf", bytes, size);
    AUTO(object_code) code = {0};
    struct error err = {0};
    fuzz_accepted(object_code_read(&code, path, &err), &err);
    /* A layout reads and writes there. */
    for (size_t i = 0; i < code.count; i++)
        require(code.sections[i].header_at + sizeof(Elf64_Shdr) <= size &&
                code.sections[i].code_at + code.sections[i].size <= size);
    AUTO(audited_package) package = {0};
    code_file_add(&package, path, "file");
    for (size_t i = 0; i < package.file_count; i++) {
        AUTO_NOTE struct note *why = NULL;
        require(!frames_judge(&package.files[i].census, &package.files[i].signs, &why) ==
                (why != NULL));
    }
    AUTO(image) image = IMAGE_INIT;
    if (!fuzz_accepted(image_open(&image, path, &err), &err))
        return 0;
    AUTO(census) census = {0};
    census_take(&census, &image);
    require(census.arch && !census.unknown != !census_functions(&census));
    free(image_build_id(&image));
    free(image_soname(&image));
    AUTO(unwind) unwind = {0};
    unwind_init(&unwind, &image);
    struct symbols symbols;
    symbols_init(&symbols, &image, &unwind);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *found = symbols_find(&symbols, symbols.items[i].range.start);
        require(!found || found->range.start <= symbols.items[i].range.start);
        census_classify(&image, &unwind, &symbols.items[i].range);
    }
    symbols_release(&symbols);
    return 0;
}
