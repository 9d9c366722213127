/* Results on standard output; errors and progress on standard error. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/findings/findings.h"
#include "harness/process/observer.h"

/* Returns the exit status: done, unless the write fails. */
int terminal_print(const struct strbuf *text);
/* The same for the table of @findings. */
int terminal_report(const struct findings *findings);
/* Prints @err and returns @status. */
int terminal_fail(const struct error *err, int status);
/* The columns that results may take. */
size_t terminal_width(void);

/* A line that is redrawn on a terminal; elsewhere, a plain line now and then. */
struct progress {
    struct observer observer;
    bool live;
    bool line_open;
    double last_s;
};

void progress_init(struct progress *progress);
/* Removes the live line. */
void progress_release(struct progress *progress);
