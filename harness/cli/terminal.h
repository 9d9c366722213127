/* Results go to standard output. Errors and progress go to standard error, with secrets hidden. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strbuf.h"
#include "harness/process/phase_clock.h"

/* Writes @text to standard output. If nobody reads it any more, fpab dies of SIGPIPE. */
bool terminal_print(const struct strbuf *text, struct error *err);
void terminal_print_error(const struct error *err);
/* The number of columns that results may take. */
size_t terminal_width(void);

/* Shows what its @observer is told. On a terminal, the status is one line that is redrawn.
 * Elsewhere it is a new line, at most every ten seconds. The struct must not be moved. */
struct progress {
    struct observer observer;
    struct phase_clock phases;
    bool redraws;
    bool line_open; /* a status is on the screen, without a newline */
    double last_s;  /* when a status was last shown */
};

void progress_init(struct progress *progress);
/* Removes the status line, so that something else can be printed. */
void progress_clear(struct progress *progress);
