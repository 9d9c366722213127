/* Suite files as a checked model. docs/suites.md describes the keys. */
#pragma once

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
    bool patches;
    size_t line;
};

struct workload {
    char *name;
    char *about;
    char *run;
    char *setup;
    char *input;
    struct strlist env;
    double timeout_s;
    bool check_output;
    char *metric; /* NULL: by the schedule */
    enum schedule schedule;
    uint64_t cpus;             /* 0: not said */
    uint64_t pairs_per_layout; /* 0: by the cost of a relink */
    size_t line;
};

/* Holds the suite's settings too, where it does not set its own. */
struct target {
    char *name;
    char *file;
    size_t line;
    char *dir; /* the suite file's folder, absolute */
    struct source *sources;
    size_t source_count;
    char *build;
    char *train;
    char *compiler;
    char *cxx;
    struct strlist flags;
    struct strlist env;
    struct workload *workloads;
    size_t workload_count;
};

struct suite {
    struct target *targets;
    size_t count;
};

enum { DEFAULT_TIMEOUT_S = 300 };

/* Adds the targets of a suite file, or of every *.yaml in a folder. */
bool suite_load(struct suite *suite, const char *path, struct error *err);
/* Keeps what matches one of @globs, as TARGET, WORKLOAD or TARGET/WORKLOAD. */
bool suite_select(struct suite *suite, const struct strlist *globs, struct error *err);
void suite_release(struct suite *suite);
