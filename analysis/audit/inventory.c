#include "analysis/audit/inventory.h"

#include <stdlib.h>

/* clang-format off */
static const struct record_type signs_type = RECORD_TYPE(census_signs,
    FIELD(census_signs, forced, COUNT),
    FIELD(census_signs, bare, COUNT),
    FIELD(census_signs, handwritten, COUNT),
    FIELD(census_signs, covered_bytes, COUNT),
    FIELD(census_signs, go_bytes, COUNT),
    FIELD(census_signs, uncovered_calls, COUNT),
    FIELD(census_signs, tables_damaged, BOOL),
    FIELD(census_signs, only_assembly, BOOL));

static const struct record_type audited_file_type = RECORD_TYPE(audited_file,
    FIELD(audited_file, path, NAME),
    FIELD(audited_file, bytes, COUNT),
    FIELD_OF(audited_file, census, RECORD, &census_type),
    FIELD_OF(audited_file, signs, RECORD, &signs_type),
    FIELD(audited_file, sframe_version, COUNT),
    FIELD_NOTE(audited_file, sframe_refusal),
    FIELD(audited_file, soname, STRING),
    FIELD(audited_file, needs, STRINGS));

const struct record_type audited_package_type = RECORD_TYPE(audited_package,
    FIELD(audited_package, name, STRING),
    FIELD(audited_package, source, STRING),
    FIELD(audited_package, version, STRING),
    FIELD(audited_package, arch, STRING),
    FIELD_LIST(audited_package, files, file_count, &audited_file_type));
/* clang-format on */

void audited_package_release(struct audited_package *package)
{
    record_release(&audited_package_type, package);
}

void inventory_release(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++)
        audited_package_release(&inventory->packages[i]);
    free(inventory->packages);
}
