/* The links of a build, kept with their inputs so that they can be repeated without compiling. */
#pragma once

#include "harness/shim/provenance.h"

struct link {
    char *folder; /* holds the kept inputs and outputs */
    char *cwd;
    struct strlist argv;    /* the linker's command with the kept inputs, and without the output */
    struct strlist objects; /* those of @argv that are the package's own objects and archives */

    bool prebuilt_code; /* it took the system's static libraries, or files exempt from our flags */
    bool lto;           /* @argv names the objects that link-time optimisation generated */
    char *frozen;       /* why the link must not be repeated, or NULL */
    char *build_id;
    char *soname; /* a shared library without a soname has its file name here */
    struct pieces pieces;
    struct strlist paths; /* of the output and its copies, relative to the build's tree */
};

struct links {
    struct link *items;
    size_t count;
};

extern const struct record_type link_type;

/* Runs the linker @argv, adding options for a build ID and a map. The linker's failure is no error,
 * and shows in *@exit_status. If it made a program or a shared library, this stores the link below
 * @dir for links_collect(). Fails if the linker cannot be run or the link cannot be stored. */
bool link_capture(const char *dir, const struct link_setting *setting, char *const *argv,
                  int *exit_status, struct error *err);
/* After a build, loads the links below @dir whose output is still somewhere in @tree, and deletes
 * the others. Adds the build IDs of both kinds to @build_ids. */
bool links_collect(struct links *links, struct strlist *build_ids, const char *dir,
                   const char *tree, struct error *err);

/* Whether the link's output lies at one of @paths, which are relative to the tree. */
bool link_is_among(const struct link *link, const struct strlist *paths);
/* Replaces the link's output with @file for good, and forbids relinking it for the reason @why. */
bool link_freeze(struct link *link, const char *tree, const char *file, const char *why,
                 struct error *err);
/* Returns the path of the kept copy of what the build left at the link's path number @index. */
char *link_original(const struct link *link, size_t index);
/* Puts @file, or the link's own output if @file is NULL, at each of the link's paths in @tree. It
 * makes hard links, so it is only for use before the build is finished. */
bool link_place(const struct link *link, const char *tree, const char *file, struct error *err);
