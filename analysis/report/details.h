/* The long part of the text report: sources, builds, proofs and every metric. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/table.h"

void details_render(struct strbuf *out, const struct findings *findings, size_t width);

/* Its parts, which the HTML page shows too.  */
/* Who made the code that holds a percent or more of each side's time. */
struct table details_time(const struct workload_record *workload, const struct plan *plan);
struct table details_metrics(const struct workload_findings *workload, size_t side,
                             const struct plan *plan);
struct table details_census(const struct workload_record *workload, const struct plan *plan);
char *details_machine(const struct machine *machine);
char *details_root(const struct root_record *root);
char *details_build(const struct build_record *build);
