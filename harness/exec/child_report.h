/* Turns a child that has ended into its outcome: the readings, and the digests of what it printed
 * and wrote, by which the sides' work is compared. */
#pragma once

#include "harness/exec/child.h"

/* Remembers how the files that the held @child may write end now. Its report then covers only what
 * it appends to such a file. */
void child_note_file_ends(struct child *child);
/* Fills in the outcome of the reaped @child. This is slow, so nothing may be timed meanwhile. */
void child_report(struct child *child);
