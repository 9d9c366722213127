/* The files that a workload reads from its builds, of which each side has a copy.
 *
 * Where a copy lies in memory changes how fast it is read, by a point for a large file, and would
 * do so in every pair alike. So equal copies change sides from pair to pair. One shared copy
 * would not do: a workload may write to it, and in lockstep the leader would warm it for the rest.
 */
#pragma once

#include <time.h>

#include "analysis/study/note.h"

enum { LARGE_FILE_BYTES = 1 << 20 };

struct inputs {
    struct input_file *items;
    size_t count;
    bool compared;
};

/* Adds the file @name, whose @copies are one for each side, less those that sides share. */
void inputs_add(struct inputs *inputs, const char *name, const struct strlist *copies);
/* Names a file of data whose copies were all made in the time between @start and @end, and differ
 * so in size that the work on them would too. NULL if there is none. */
struct note *inputs_find_unequal(const struct inputs *inputs, struct timespec start,
                                 struct timespec end);

/* Both of these give up a file whose copies cannot change sides, because they differ, have hard
 * links or are written to. */

/* For when every set-up has run. Only the first call does anything. */
void inputs_compare(struct inputs *inputs);
/* In each two pairs, two sides get each copy once. Contents and times stay as they were. The
 * @folders are those of the pair's lane. */
void inputs_deal(struct inputs *inputs, const struct strlist *folders, uint64_t seed,
                 uint64_t pair);
/* All copies of the large files that were given up, in that lane. */
struct strlist inputs_that_stay(const struct inputs *inputs, const struct strlist *folders);
void inputs_release(struct inputs *inputs);

/* Moves the files at @paths. Each @seed gives another order of reading, and so other places.
 * Returns a file that is large enough to matter and could not be moved, or NULL. That happens in a
 * file system that lies in memory, and while another process runs the file. */
const char *pages_move(const struct strlist *paths, uint64_t seed);
