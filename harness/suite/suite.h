/* Suite files as a checked model. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/study.h"

enum source_kind {
    SOURCE_PATH,
    SOURCE_ARCHIVE,
    SOURCE_GIT,
    SOURCE_DEBIAN,
    SOURCE_SRPM,
    SOURCE_KINDS
};
extern const char *const source_kind_names[];

struct source {
    enum source_kind kind;
    char *location;
    char *sha256;
    char *ref;
    char *preferred; /* a version or commit to take if it can be had; may be NULL */
    bool patches;
    bool packaged; /* it is wanted as its packaging takes it, which applies the patches */
    size_t line;
};

enum better { BETTER_LOWER, BETTER_HIGHER };

/* How to find the result that a workload gives itself. One of the first three is set. */
struct self_report {
    char *regex;
    char *json;
    char *format;
    char *file; /* NULL: standard output */
    char *name; /* NULL if the workload reports nothing */
    char *unit;
    enum better better;
};

enum package_manager { MANAGER_APT, MANAGER_DNF, MANAGER_PACMAN, PACKAGE_MANAGERS };

enum packaging { PACKAGING_NONE, PACKAGING_DEBIAN, PACKAGING_RPM, PACKAGING_PKGBUILD, PACKAGINGS };

/* The root of this system's own release, and the word for none. */
#define ROOT_NATIVE "native"
#define ROOT_NONE "none"

extern const char *const better_names[];
extern const char *const package_manager_names[];
extern const char *const packaging_names[];
extern const char *const root_names[];

struct workload {
    char *name;
    char *about;
    char *run;
    struct strlist side_runs; /* if set, a command for each side in place of @run */
    char *server;             /* if set, this is what is measured, and @run is its client */
    char *ready;
    struct self_report report;
    char *setup;
    char *input;
    struct strlist env;
    double timeout_s;
    uint64_t status; /* with which @run must exit */
    bool check_output;
    bool note_output; /* if it is not checked, a difference still gets a warning */
    char *metric;     /* NULL: by the schedule */
    enum schedule schedule;
    uint64_t cpus;             /* 0: not said */
    uint64_t pairs_per_layout; /* 0: by the cost of a relink */
    size_t line;
};

struct training {
    char *run; /* NULL if there is none */
    char *server;
    char *ready;
};

/* A variant of the suite's own. */
struct definition {
    char *name;
    char *compiler;
    char *cxx;
    struct strlist flags;
    struct strlist env;
};

struct prebuilt_side {
    char *label;
    struct strlist paths; /* one folder, or package files; relative to the suite */
};

/* Holds the suite's settings too, where it does not set its own. */
struct target {
    char *name;
    char *file;
    size_t line;
    char *dir; /* the suite file's folder, absolute */
    struct source *sources;
    size_t source_count;
    size_t first_source; /* the one to try first */
    enum packaging packaging;
    char *build;                    /* may be NULL with a packaging */
    struct prebuilt_side *prebuilt; /* in place of all of those */
    size_t prebuilt_count;
    char *root;     /* the release of its clean root, or NULL */
    bool installed; /* what it builds shows under /usr */
    char *workdir;  /* the user's folder in which its workloads run, absolute; or NULL */
    bool network;   /* there they may reach the network, and servers that are running */
    struct strlist uses;
    struct training train;
    enum flag_set flag_set;
    char *compiler;
    char *cxx;
    struct strlist flags;
    struct strlist keep_own_flags; /* globs of the files that get no frame-pointer flag from us */
    struct strlist env;
    struct strlist needs[PACKAGE_MANAGERS];
    const char *tool; /* a package that fpab itself needs in the root where the workloads run */
    struct workload *workloads;
    size_t workload_count;
};

struct suite {
    struct target *targets; /* @count that are measured, then those that are only used */
    size_t count;
    size_t library_count;
    struct definition *definitions;
    size_t definition_count;
    struct index files;  /* that are loaded, by absolute path */
    struct index places; /* of the targets, by name */
};

enum { DEFAULT_TIMEOUT_S = 300 };

/* What is measured on side number @side. */
const char *workload_command(const struct workload *workload, size_t side);
/* What is wrong with @source, or NULL. */
const char *source_mistake(const struct source *source);

/* Loads suite files or folders of them, with what they include and use. */
bool suite_load(struct suite *suite, const struct strlist *paths, struct error *err);
/* Keeps the targets of @plan's shard, and gives them its flag set, root and compiler. Fails only if
 * it has a commit that is of no one source. */
bool suite_follow(struct suite *suite, const struct plan *plan, struct error *err);
/* That of its first target, which the others must share. */
enum origin_kind suite_origin(const struct suite *suite);
/* Notes the targets' places. Fails if two have one name. */
bool suite_index(struct suite *suite, struct error *err);
/* The place of a target, or NOT_INDEXED. */
size_t suite_find(const struct suite *suite, const char *name);
/* Puts the targets with workloads first, and of the rest keeps those that they use. */
void suite_arrange(struct suite *suite);
/* Keeps what matches one of @globs, as TARGET, WORKLOAD or TARGET/WORKLOAD. */
bool suite_select(struct suite *suite, const struct strlist *globs, struct error *err);
void suite_release(struct suite *suite);

/* Takes any of root_names. */
void target_set_root(struct target *target, const char *name);
void target_drop_prebuilt(struct target *target);
void target_drop_sources(struct target *target);
void target_drop_workloads(struct target *target);
