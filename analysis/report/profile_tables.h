/* A profile as captioned tables and sentences, for any format to lay out. */
#pragma once

#include "analysis/findings/profile_findings.h"
#include "analysis/report/table.h"
#include "analysis/study/study.h"

struct section_of_profile {
    char *caption;
    struct table table; /* the first row heads it; may be empty */
};

struct profile_tables {
    struct section_of_profile *items;
    size_t count;
};

/* Lists up to @rows functions in each table. */
struct profile_tables profile_tables_of(const struct profile_findings *findings,
                                        const struct plan *plan, size_t rows);
void profile_tables_release(struct profile_tables *tables);
