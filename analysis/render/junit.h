/* Writes JUnit XML, which CI systems show as a list of tests. All text is escaped. */
#pragma once

#include "analysis/base/strbuf.h"

enum junit_outcome { JUNIT_PASSED, JUNIT_SKIPPED, JUNIT_FAILED, JUNIT_ERROR, JUNIT_OUTCOMES };

struct junit_case {
    const char *classname; /* CI systems group the cases by it */
    const char *name;
    double seconds;
    enum junit_outcome outcome;
    const char *type;    /* a code for the kind of failure or error; other outcomes ignore it */
    const char *message; /* says why it has that outcome, and is also given as the case's output */
};

/* One suite of cases. Zero-initialised is empty. */
struct junit {
    struct strbuf cases;
    size_t tally[JUNIT_OUTCOMES];
};

/* Adds a case. It keeps no pointer into @test. */
void junit_add(struct junit *junit, const struct junit_case *test);
/* Appends a whole document, whose one suite has this @name. */
void junit_render(const struct junit *junit, struct strbuf *out, const char *name);
void junit_release(struct junit *junit);
