/* Seeded placements of a build's functions, in each of its files that a workload runs. Several
 * layouts can exist at once. Each lies in a folder of its own, whose number is called a draw.
 * sides/stack.c calls these functions for all the builds of a side, as its struct layout_ops.
 * relink.h does the linking. */
#pragma once

#include "harness/layout/relink.h"

/* When zeroed, it varies no file. */
struct layouts {
    const struct view *view; /* in which the build linked; NULL for this system */
    struct relink *relinks;
    size_t count;
    bool drawn; /* the caller sets it to use the draws, and clears it to use the default links */
};

/* Makes later layouts vary the output of @link, which is borrowed. Workload number @workload ran
 * that file, and its code had the hash @code_sha256. Fails, with a message but no note, if the file
 * cannot be relinked as relink.h describes. Adds to @warnings if the start of the code cannot be
 * moved. The relinked files go below @scratch. */
bool layouts_add(struct layouts *layouts, const struct link *link, size_t workload,
                 const char *code_sha256, const char *scratch, struct notes *warnings,
                 struct error *err);
/* Replaces the layout in @draw with the one that @seed chooses. Several processes may call this at
 * once, each for a different draw. */
bool layouts_draw(const struct layouts *layouts, size_t draw, uint64_t seed, struct error *err);
/* Copies the files that @workload runs into @tree: the default links, or those of @draw. */
bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err);
/* Stops relinking the files that only @workload runs. */
void layouts_retire(struct layouts *layouts, size_t workload);
/* Returns where layouts_place() puts the function that is at @address in the default link of @path.
 * Returns NaN unless layouts put that function at every multiple of 16 bytes in a cache line with
 * equal chance. */
double layouts_locate(const struct layouts *layouts, size_t draw, const char *path,
                      uint64_t address);
void layouts_release(struct layouts *layouts);
