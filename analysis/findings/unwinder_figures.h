/* What one unwinder gives on one side of a profile, and what it takes. NaN is not known. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/study.h"

struct unwinder_figures {
    struct interval whole, exact;
    double unwind_us; /* not known for frame pointers, which the kernel follows */
    /* Its tables in the rebuilt files that ran; for frame pointers, the code that they add. */
    double disk_bytes;
    double mapped_bytes; /* the same, in all the files that a run maps */
    double heap_bytes;   /* of the unwinder, for one process */
};

struct unwinder_figures unwinder_figures_of(const struct workload_record *workload,
                                            const struct plan *plan, size_t side, size_t kind);
