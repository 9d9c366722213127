/* The links of a build, kept with their inputs so that they can be repeated without compiling. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/base/strlist.h"
#include "harness/shim/provenance.h"

struct link {
    char *folder; /* holds the kept inputs and outputs */
    char *cwd;
    struct strlist argv;    /* the linker's, without the output, naming the kept inputs */
    struct strlist objects; /* those of @argv that are the package's own objects and archives */

    bool prebuilt_code; /* it took the system's static libraries, or exempt files */
    bool lto;           /* @argv names the objects that it generated */
    char *frozen;       /* why it must not be repeated, or NULL */
    char *build_id;
    char *soname; /* or a shared library's file name, if it has none */
    struct pieces pieces;
    struct strlist paths; /* where the output and its copies lie in the source tree */
};

struct links {
    struct link *items;
    size_t count;
};

extern const struct record_type link_type;

/* Runs the linker @argv, and keeps the link in @dir if it made a program or a shared library. */
bool link_capture(const char *dir, const struct link_setting *setting, char *const *argv,
                  int *exit_status, struct error *err);
/* After a build: gathers the links whose output is still in @tree, and discards the rest. Adds the
 * @build_ids of all. */
bool links_collect(struct links *links, struct strlist *build_ids, const char *dir,
                   const char *tree, struct error *err);

/* Whether its output lies at one of @paths, which are relative to the tree. */
bool link_is_among(const struct link *link, const struct strlist *paths);
/* Makes @file the build's own output for good. */
bool link_freeze(struct link *link, const char *tree, const char *file, const char *why,
                 struct error *err);
/* The kept file that the build left at path number @index. */
char *link_original(const struct link *link, size_t index);
/* During the build: puts @file, or with NULL its own output, at each of the link's paths. */
bool link_place(const struct link *link, const char *tree, const char *file, struct error *err);
