/* Seeded placements of a build's functions, in every file of it that a workload runs. */
#pragma once

#include "harness/layout/relink.h"

/* Zero-initialised varies nothing. */
struct layouts {
    const struct view *view; /* in which the build linked; NULL: ours */
    struct relink *relinks;
    size_t count;
    bool drawn; /* or the default links are due */
};

/* Makes @link, which @workload ran as code with the hash @code_sha256, one of those that a layout
 * varies. Fails with the reason if that is impossible, which includes a plain relink not giving
 * back that very code, and gaps not showing in the linked file. Its files go below @scratch. */
bool layouts_add(struct layouts *layouts, const struct link *link, size_t workload,
                 const char *code_sha256, const char *scratch, struct notes *warnings,
                 struct error *err);
/* Relinks into the place number @draw, whose last layout is gone then. Several processes may do
 * that at once, each for a place of its own. */
bool layouts_draw(const struct layouts *layouts, size_t draw, uint64_t seed, struct error *err);
/* Puts copies of the files that are due for @workload into @tree: the default links, or those of
 * @draw. */
bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err);
/* Stops relinking what only @workload runs. */
void layouts_retire(struct layouts *layouts, size_t workload);
/* Where the function is due that starts at @address in the default link of @path. NaN unless it is
 * scattered: the gap before it is any multiple of 16 bytes in a cache line with equal chance. */
double layouts_locate(const struct layouts *layouts, size_t draw, const char *path,
                      uint64_t address);
void layouts_release(struct layouts *layouts);
