/* Where a study's sides come from. Each origin is one table of operations, and the steps of a study
 * know no other way to a side. An operation that an origin has no need for is NULL. */
#pragma once

#include <sched.h>

#include "analysis/study/store.h"
#include "harness/exec/job.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

struct image;
struct origin;

/* An origin at work on one study. It borrows all but its @state. */
struct builder {
    const struct origin *origin;
    const struct suite *suite;
    const struct cache *cache;
    const struct store *store; /* takes the logs */
    const struct observer *observer;
    /* Asked before any long work for a target, which is left undone if the answer is no. */
    bool (*may_start)(void *context, size_t target);
    /* Takes @failure over. The other targets go on. */
    void (*fail)(void *context, size_t target, struct note *failure);
    void *context;
    size_t side_count;
    void *state;
};

/* One target's sides, ready to run. */
struct sides {
    const struct origin *origin;
    struct builder *builder;
    const struct target *target;
    size_t count;
    void *state;
};

/* Where a pair runs. */
struct seat {
    size_t lane;
    size_t draw; /* which of the layouts that were last drawn; 0 for the default link */
};

/* Targets go by their places in the suite. A note that is returned says why the operation failed,
 * and is the caller's. */
struct origin {
    /* For the whole study, in this order: */

    /* Fills in the zeroed @facts of the sides with these @labels, and checks that this machine can
     * supply them. Changes nothing. */
    bool (*check)(struct builder *builder, const struct strlist *labels, struct side_facts *facts,
                  struct error *err);
    /* Adds a heading and a text for each thing that it would do for @target. */
    void (*outline)(const struct builder *builder, size_t target, struct strlist *rows);
    struct note *(*fetch)(struct builder *builder, size_t target);
    /* Names in *@change what has changed since @record was made, or leaves it NULL. */
    bool (*find_change)(struct builder *builder, size_t target, const struct target_record *record,
                        const char **change, struct error *err);
    /* Does the heavy work for all targets at once, so that none of it disturbs a measurement. */
    bool (*build)(struct builder *builder, struct error *err);
    void (*release)(struct builder *builder);

    /* For one target. Closing follows even a failure to open. */
    struct note *(*open)(struct sides *sides, size_t target);
    /* Sets the source and the builds. */
    void (*record)(const struct sides *sides, struct target_record *record);
    void (*close)(struct sides *sides);

    /* Gives @workload the sides' files in a lane as they were made, with all that it has done to
     * them itself and with the layout that is due. It lasts until the next call for that lane, or
     * one on layouts. */
    bool (*enter)(struct sides *sides, size_t workload, struct seat seat, struct error *err);
    /* Copies the first lane's files until there are @count lanes, on these @cpus. Each gets its
     * @folders, as a runner takes them. After a failure the first lane is still usable. */
    bool (*add_lanes)(struct sides *sides, struct strlist *folders, size_t count,
                      const cpu_set_t *cpus, struct error *err);
    /* Changes the folder, the environment and the view of @launch, which start as fpab's own. */
    void (*surround)(const struct sides *sides, size_t side, struct launch *launch);
    /* A folder for @side's own files, outside what it runs. */
    const char *(*scratch)(const struct sides *sides, size_t side);
    /* The name that one of @side's own files has on all sides; NULL if @path is not one. */
    char *(*name_file)(const struct sides *sides, size_t side, const char *path);
    /* If the baseline's @path is such a file, adds each side's copy and returns its name. */
    char *(*find_copies)(const struct sides *sides, const char *path, struct strlist *copies);

    /* Fills in what it knows of the file at @path, which the @traced run of @side mapped. */
    void (*inspect)(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object);
    /* Who made the code at @address of the default link of the file @image, which lies at @path.
     * Unless it is rebuilt, *@input may be set to the name of the object that held it. */
    enum provenance (*provenance)(const struct sides *sides, size_t side, const char *path,
                                  const struct image *image, uint64_t address, const char **input);
    /* Adds what it sees in all sides' traces together. */
    void (*review)(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record);

    /* Makes layouts vary the code that @record's traces show. Never NULL; the next four are needed
     * only where it can succeed. */
    struct note *(*vary_layout)(struct sides *sides, struct workload_record *record,
                                size_t workload);
    /* Makes @count layouts, on our @own CPUs and any idle ones. A failed link only sets *@failure.
     */
    bool (*draw_layouts)(struct sides *sides, const uint64_t *seeds, size_t count,
                         const cpu_set_t *own, struct note **failure, struct error *err);
    bool (*restore_layout)(struct sides *sides, struct error *err);
    /* Later layouts need not serve @workload. */
    void (*retire)(struct sides *sides, size_t workload);
    /* The address at which @function is due, or NaN unless layouts give it every place in a cache
     * line that its alignment allows with equal chance. */
    double (*locate)(const struct sides *sides, size_t side, size_t draw,
                     const struct hot_function *function);
};

extern const struct origin origin_built, origin_prebuilt, origin_command, origin_imported;
