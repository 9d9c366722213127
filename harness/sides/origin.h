/* Where the sides of a study come from: fpab builds them, someone else has built them, or they are
 * ready commands. The steps of a study reach a side only through a struct origin, which has one
 * table of operations for each concern: supplying the sides, their files, and their layouts.
 *
 * Targets, workloads and sides are numbered by their places in the suite and the plan. An origin
 * leaves an operation NULL if it has nothing to do there. */
#pragma once

#include <sched.h>

#include "analysis/study/store.h"
#include "harness/exec/job.h"
#include "harness/files/cache.h"
#include "harness/suite/suite.h"

struct image;

/* An origin at work on one study. It borrows everything but its @state. */
struct supply {
    const struct origin *origin;
    const struct suite *suite;
    const struct cache *cache;
    const struct store *store; /* takes the build logs */
    const struct observer *observer;
    /* The origin asks this before any long work for a target, and skips the work on a no. */
    bool (*may_start)(void *context, size_t target);
    /* The origin reports here that a target's build failed. It takes @failure over. */
    void (*fail)(void *context, size_t target, struct note *failure);
    void *context;
    size_t side_count;
    void *state;
};

/* The sides of one target, ready to run. */
struct sides {
    const struct origin *origin;
    struct supply *supply;
    const struct target *target;
    size_t count;
    void *state;
};

/* Gets the sides. A study calls these in the order in which they stand, but for the last. */
struct supply_ops {
    /* Fills in the zeroed @facts of the sides with these @labels, and checks that this machine can
     * supply them. It changes nothing. Every origin has this operation. */
    bool (*check)(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err);
    /* For --dry-run: adds a heading and then a text for each thing that @target would need. */
    void (*outline)(const struct supply *supply, size_t target, struct strlist *rows);
    /* Gets the sources and roots of @target. A failure always carries a note. */
    bool (*fetch)(struct supply *supply, size_t target, struct error *err);
    /* For a resumed study: names in *@change what is no longer as @record says, if anything. */
    bool (*find_change)(struct supply *supply, size_t target, const struct target_record *record,
                        const char **change, struct error *err);
    /* Builds all targets at once, so that no build disturbs a measurement. */
    bool (*build)(struct supply *supply, struct error *err);
    /* Makes the sides of @target ready to run. A failure always carries a note. */
    bool (*open)(struct sides *sides, size_t target, struct error *err);
    /* Describes the source and the builds in @record. */
    void (*record)(const struct sides *sides, struct target_record *record);
    void (*close)(struct sides *sides); /* follows even a failure to open */
    void (*release)(struct supply *supply);
    /* Called before the builds: fails if this system lacks something that the fetched sources need.
     */
    bool (*check_fetched)(struct supply *supply, struct error *err);
};

/* Where the lanes have their files. */
struct lane_folders {
    /* For each lane but the first: its folders and those that they stand for, as mounts_replace()
     * takes them. */
    struct strlist *by_lane;
    size_t count;
    /* No lane mounts them. Its launches must instead name its own folders as their layers. */
    bool are_unmounted;
};

/* Puts the sides' files in place, and tells what a file is. */
struct file_ops {
    /* Gives @lane the sides' files as they were built, with the changes that @workload itself has
     * made to them. They have layout number @draw of the last batch that was drawn, or the default
     * link if none is. That lasts until the next call for the lane, or any call on layouts. */
    bool (*enter)(struct sides *sides, size_t workload, size_t lane, size_t draw,
                  struct error *err);
    /* Gives each further lane of the @folders its own copy of what the workloads use, working on
     * these @cpus. It lowers their count if the disk has too little room. After a failure, which
     * may carry a note, the first lane is still usable. */
    bool (*add_lanes)(struct sides *sides, struct lane_folders *folders, const cpu_set_t *cpus,
                      struct error *err);
    /* Gives @launch the folder, environment and view of @side. They start as fpab's own. */
    void (*set_launch)(const struct sides *sides, size_t side, struct launch *launch);
    /* Returns a folder where fpab may put files for @side, outside what the side runs. */
    const char *(*scratch)(const struct sides *sides, size_t side);
    /* If @path is one of @side's own files, returns the name that it has on every side, such as
     * "$BUILD/prog". Otherwise returns NULL. */
    char *(*name_file)(const struct sides *sides, size_t side, const char *path);
    /* If @path is one of the baseline's own files, adds each side's copy and returns its name. */
    char *(*find_copies)(const struct sides *sides, const char *path, struct strlist *copies);
    /* Describes in @object the file at @path, which the @traced run of @side mapped as code. */
    void (*inspect)(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object);
    /* Tells who made the code at @address in the default link of @image, which lies at @path. For
     * code that was not rebuilt, it may set *@input to the object file that held the code. */
    enum provenance (*provenance)(const struct sides *sides, size_t side, const char *path,
                                  const struct image *image, uint64_t address, const char **input);
    /* Once @record has every side's files: adds the warnings that follow from them together. */
    void (*review)(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record);
    /* Tells @add_lanes which files the @traced run of @side has used. */
    void (*note_use)(struct sides *sides, size_t side, const struct outcome *traced);
};

/* A workload whose files are to be varied. Its files are in place in the first lane. */
struct layout_request {
    struct workload_record *record; /* has the traces of its sides */
    size_t workload;
    struct timespec runs_began; /* when its set-up ended, by the clock of files */
    const cpu_set_t *cpus;      /* our own */
    uint64_t seed;              /* the study's */
};

/* Moves the sides' functions to other addresses. A table has all of these but perhaps @retire. */
struct layout_ops {
    /* Makes later layouts vary the rebuilt files that the record's traces show, and notes there how
     * they will be made. If they cannot, it fails with a note that says why. */
    bool (*vary)(struct sides *sides, const struct layout_request *request, struct error *err);
    /* Makes a batch of @count layouts, one from each of the @seeds, in place of the last batch. It
     * works on our @own CPUs and on any idle ones. A link that fails gives a note. */
    bool (*draw)(struct sides *sides, const uint64_t *seeds, size_t count, const cpu_set_t *own,
                 struct error *err);
    /* Goes back to the default link. */
    bool (*restore)(struct sides *sides, struct error *err);
    /* Says that @workload has ended, so that later layouts may skip the files that only it runs. */
    void (*retire)(struct sides *sides, size_t workload);
    /* Finds where @function starts in layout number @draw of the batch. Returns false unless
     * layouts give it, with equal chance, each place in a cache line that its alignment allows. */
    bool (*locate)(const struct sides *sides, size_t side, size_t draw,
                   const struct hot_function *function, uint64_t *address);
    /* Whether some file that is varied so far needs a real link for each layout. If none does,
     * @draw only remembers the seeds: it takes no time, touches no lane, and may be called while
     * pairs run. Each layout is then written when a lane is entered. */
    bool (*needs_linker)(const struct sides *sides);
};

struct origin {
    struct supply_ops supply;
    struct file_ops files;
    const struct layout_ops *layouts; /* NULL if the sides cannot be relinked */
    const char *single_layout_code;   /* the reason code to store if @layouts is NULL */
};

extern const struct origin origin_built, origin_prebuilt, origin_command, origin_imported;
