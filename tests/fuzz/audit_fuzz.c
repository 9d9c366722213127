/* The texts that an audit reads: a saved audit, a list of packages, and a process's mappings. */
#include <math.h>

#include "analysis/audit/saved.h"
#include "harness/distro/binary_packages.h"
#include "harness/process/process.h"
#include "tests/fuzz/fuzz.h"

static void check_path(void *inventory, const char *path)
{
    require(((struct inventory *)inventory)->count && path[0] == '/');
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO(strlist) paths = {0};
    strlist_take(&paths, fuzz_write("audit.json", bytes, size));
    AUTO(saved_audits) audits = {0};
    struct error err = {0};
    if (fuzz_accepted(saved_audits_load(&audits, &paths, &err), &err)) {
        struct saved_harm harm = saved_audits_harm(&audits, "zlib");
        require(harm.audited &&
                harm.named == (isfinite(harm.through_pct) || isfinite(harm.loaded_by)));
    }
    AUTO(strbuf) text = {0};
    strbuf_add(&text, bytes, size);
    AUTO(code_maps) maps = code_maps_parse(strbuf_text(&text));
    for (size_t i = 0; i < maps.count; i++)
        require(maps.items[i].path);
    AUTO(inventory) inventory = {0};
    listing_parse(&inventory, text.data, check_path, &inventory);
    for (size_t i = 0; i < inventory.count; i++)
        require(inventory.packages[i].name && inventory.packages[i].source);
    return 0;
}
