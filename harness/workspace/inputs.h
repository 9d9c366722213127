/* Keeps the place of a workload's files in memory from favouring a side. That place changes how
 * fast a file is read, by a percentage point for a large one, and would do so in every pair alike.
 *
 * So the sides' equal copies of an input change sides from pair to pair. One shared copy would not
 * do: a workload may write to it, and in lockstep the first side would warm it for the rest. */
#pragma once

#include <time.h>

#include "analysis/study/note.h"

enum { LARGE_FILE_BYTES = 1 << 20 };

struct inputs {
    struct input_file *items;
    size_t count;
    bool compared;
    struct strlist lanes; /* the first folder of each lane in which they have been exchanged */
};

/* Adds the input @name. @copies has one path for each side, without repeats for shared builds. */
void inputs_add(struct inputs *inputs, const char *name, const struct strlist *copies);
/* Looks for a data file whose copies were all made between @start and @end, and differ so much in
 * size that the work on them would too. Returns a new note that names it, or NULL. It
 * looks only at the copies of the sides from @first up to @last, and not including that. */
struct note *inputs_find_unequal(const struct inputs *inputs, size_t first, size_t last,
                                 struct timespec start, struct timespec end);

/* Finds the inputs whose copies must stay, because they differ or have hard links. Call it after
 * every set-up has run. Only the first call does anything. */
void inputs_compare(struct inputs *inputs);
/* Exchanges the copies between the sides for pair number @pair. With two sides, each gets each copy
 * once in two pairs. Many small files are instead dealt to the sides at random, and only a few of
 * them anew in each pair. Once a run has written to an input, its copies stay with their sides.
 * @folders are the lane's, as for mounts_replace(). */
void inputs_shuffle(struct inputs *inputs, const struct strlist *folders, uint64_t seed,
                    uint64_t pair);
/* Returns the paths, in that lane, of all copies of the large inputs that must stay. */
struct strlist inputs_that_stay(const struct inputs *inputs, const struct strlist *folders);
void inputs_release(struct inputs *inputs);

/* For files that cannot change sides: drops them from the kernel's cache and reads them into other
 * memory, in an order drawn from @seed. A file cannot move in a tmpfs, or while another process
 * runs it, and at most 256 MiB are moved in all. Borrows one of the @paths that did not move
 * although that matters, or returns NULL. */
const char *pages_move(const struct strlist *paths, uint64_t seed);
