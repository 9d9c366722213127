/* The links of a build, kept with their inputs so that they can be repeated without compiling. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/base/strlist.h"

struct link {
    char *folder; /* holds the kept inputs and outputs */
    char *cwd;
    struct strlist argv;    /* the linker's, without the output, naming the kept inputs */
    struct strlist objects; /* those of @argv that are the package's own objects and archives */
    struct strlist system_inputs; /* stamps of the libraries that it took from the system */
    bool prebuilt_code;           /* it took static libraries from there, beyond start-up code */
    bool lto;                     /* @argv names the objects that it generated */
    char *frozen;                 /* why it must not be repeated, or NULL */
    char *build_id;
    char *soname;
    struct strlist paths; /* where the output and its copies lie in the source tree */
};

struct links {
    struct link *items;
    size_t count;
};

extern const struct record_type link_type;

/* Runs the linker @argv for the build in @dir, and keeps the link if it made a program or a
 * shared library. */
bool link_capture(const char *dir, char *const *argv, int *exit_status, struct error *err);
/* After a build: gathers the links whose output is still in @tree, and discards the rest. */
bool links_collect(struct links *links, const char *dir, const char *tree, struct error *err);
/* Whether the system's libraries are still the ones that were linked against. */
bool links_are_current(const struct links *links);
void links_release(struct links *links);
/* Whether its output lies at one of @paths, which are relative to the tree. */
bool link_is_among(const struct link *link, const struct strlist *paths);
/* Makes @file the build's own output for good. */
bool link_freeze(struct link *link, const char *tree, const char *file, const char *why,
                 struct error *err);
/* Puts @file, or with NULL the build's own output, at each of the link's paths. */
bool link_place(const struct link *link, const char *tree, const char *file, struct error *err);
