/* Seeded placements of a build's functions, in each of its files that a workload runs. Several
 * layouts can exist at once, and the number of each is called a draw. sides/stack_layouts.c calls
 * these functions for all the builds of a side.
 *
 * A file's link is learned if it can be (learn.h), and a layout is then written straight into the
 * tree where it runs. Otherwise the linker makes each layout beforehand (relink.h). */
#pragma once

#include "harness/layout/learn.h"
#include "harness/layout/relink.h"

/* The output of one link. */
struct varied_file {
    struct learning learning;
    bool is_prepared;
    struct relink relink; /* only if it could not be learned */
    char *failure;        /* why the linker cannot vary it either, or NULL */
    struct varied_use {
        size_t workload;
        char *copy; /* where the workload has a copy of it, relative to the tree; or NULL */
    } * uses;
    size_t use_count;
};

/* When zeroed, it varies no file. */
struct layouts {
    struct varied_file **files;
    size_t count;
    uint64_t *seeds; /* by draw; the caller allocates them */
    bool drawn; /* the caller sets it to use the draws, and clears it to use the default links */
};

/* Returns the entry for the output of @link, which was made in @view. Both are borrowed. A new
 * entry keeps its files below @scratch. */
struct varied_file *layouts_file(struct layouts *layouts, const struct link *link,
                                 const struct view *view, const char *scratch);
/* Prepares those of the @count @files that are new. The other arguments are learn_links()'s. A file
 * that cannot be varied is no failure here. */
bool varied_files_prepare(struct varied_file *const *files, size_t count, uint64_t seed,
                          const cpu_set_t *own, struct error *err);
/* Fails, with a message but no note, unless layouts can vary the prepared @file, and a link without
 * gaps gives the code that a workload ran, which has the hash @code_sha256. */
bool varied_file_check(const struct varied_file *file, const char *code_sha256, struct error *err);
/* Makes later layouts vary the checked @file for @workload, and its @copy unless that is NULL. Adds
 * to @warnings if the start of the code cannot be moved. */
void varied_file_use(struct varied_file *file, size_t workload, const char *copy,
                     struct notes *warnings);
/* Stops varying the files that only @workload runs. */
void layouts_retire(struct layouts *layouts, size_t workload);

/* Whether layouts_link() has any work. */
bool layouts_need_linker(const struct layouts *layouts);
/* Makes the layout of @draw for the files that were not learned. Several processes may call this at
 * once, each for a different draw. */
bool layouts_link(const struct layouts *layouts, size_t draw, struct error *err);
/* Puts the files that @workload runs into @tree, each as a new file: the default links, or those of
 * @draw. A file there that the workload has removed or replaced is left alone. */
bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err);
/* Changes *@address, of a function in the default link of @path, to where layouts_place() puts it.
 * Returns false unless layouts put that function in each quarter of a cache line with equal chance.
 */
bool layouts_locate(const struct layouts *layouts, size_t draw, const char *path,
                    uint64_t *address);
void layouts_release(struct layouts *layouts);
