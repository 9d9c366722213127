/* The output of `fpab bisect`. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/bisect/function_changes.h"
#include "analysis/bisect/search.h"
#include "analysis/study/note.h"

/* A search that has ended, and what else its output shows. It borrows everything. */
struct bisection {
    const struct search *search;
    const char *target, *workload;
    const struct strlist *studies; /* the folder of each measurement */
    const struct notes *reasons;   /* why each measurement has no figure, or CODE_OTHER */
    const struct strlist *others;  /* other workloads that differ between the two ends */
    const struct function_changes *function_changes; /* the functions whose cost changed */
    const char *unprofiled;                          /* why no functions are known, or NULL */
    const char *dir;                                 /* holds the studies */
    const struct plan *plan;
    bool first_parent; /* the option was given, so suggested commands repeat it */
};

void bisection_text(struct strbuf *out, const struct bisection *bisection, size_t width);
void bisection_json(struct strbuf *out, const struct bisection *bisection);
/* Gives "+1.20% (+0.80 to +1.60)", or the @reason for a skipped commit. The caller frees it. */
char *bisection_describe(const struct measurement *measurement, const struct note *reason);
