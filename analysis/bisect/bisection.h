/* The end of a search for a commit, as text and as JSON. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/bisect/payers.h"
#include "analysis/bisect/search.h"
#include "analysis/study/note.h"

/* It borrows everything. */
struct bisection {
    const struct search *search; /* that is over */
    const char *target, *workload;
    const struct strlist *studies; /* the folder of each measurement, */
    const struct notes *reasons;   /* and why it has no figure, or CODE_OTHER */
    const struct strlist *others;  /* workloads whose ends differ too */
    const struct payers *payers;
    const char *unprofiled; /* why no functions are known, or NULL */
    const char *dir;
    const struct plan *plan;
    bool first_parent;
};

void bisection_text(struct strbuf *out, const struct bisection *bisection, size_t width);
void bisection_json(struct strbuf *out, const struct bisection *bisection);
/* "+1.20% (+0.80 to +1.60)", or why it was skipped. */
char *bisection_describe(const struct measurement *measurement, const struct note *reason);
