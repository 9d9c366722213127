/* The shim stands between a build system and the compiler. Small scripts under every compiler's
 * name come first on the build's PATH. They call `fpab __shim`, which adds the variant's flags,
 * runs the real compiler and notes what was compiled. Scripts for the linkers keep each link.
 *
 * Below, @dir is the build's kept folder, which holds the scripts, the settings and the notes. */
#pragma once

#include "harness/shim/compile_cache.h"
#include "harness/shim/provenance.h"

#define SHIM_COMMAND "__shim"

/* What the shim of one build is told. */
struct shim_settings {
    struct strlist before;         /* flags that the package's own flags can override */
    struct strlist after;          /* flags that override the package's own */
    struct strlist keep_own_flags; /* globs of the sources that are exempt from our frame flags */
    char *path; /* the PATH without the shim, for compilers that are wrappers themselves */
    char *tree;
    bool drops_debug_information; /* where debug_flags_are_needless() */
    struct link_setting link;
    struct compile_cache cache;
};

bool shim_settings_save(const struct shim_settings *settings, const char *dir, struct error *err);
void shim_settings_release(struct shim_settings *settings);

/* Implements `fpab __shim DIR cc|ld PROGRAM ARGUMENT...`. If the real PROGRAM fails, that is no
 * error: it shows in *@exit_status. */
bool shim_run(char *const *args, int *exit_status, struct error *err);
/* Whether a compiler would take @argument for a C or C++ source file. */
bool shim_is_source_file(const char *argument);
/* Returns the number of source files that the build has compiled so far. */
uint64_t shim_count_compilations(const char *dir);
/* Returns the CPU time that the compiler cache has saved the build. */
double shim_saved_seconds(const char *dir);
/* Whether a file was compiled without the debug information that the package asked for. */
bool shim_dropped_debug_information(const char *dir);
/* Fills in what the shim saw: the compilations, the package's own frame flags, and exempt files. */
void shim_summarise(struct build_record *record, const char *dir);
/* Adds to the failure of a build that our frame-pointer flags caused it, if they did. */
void shim_explain_failure(const char *dir, struct error *err);
