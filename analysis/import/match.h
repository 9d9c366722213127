/* Which benchmarks of two files are the same. */
#pragma once

#include "analysis/import/benchmarks.h"
#include "analysis/study/note.h"

/* One file of results. */
struct result_file {
    const char *path;
    const char *format;
    struct benchmarks benchmarks;
};

struct match {
    const struct benchmark *sides[2];
};

/* It points into the files. */
struct matches {
    struct match *items; /* in the first file's order */
    size_t count;
    bool single;        /* each side is the only command of its kind, whatever it is called */
    struct notes notes; /* on what was left out, or is called otherwise on the other side */
};

/* Labels the benchmarks of both @files, and fails unless they have one in common. If the second
 * has no path, the first must hold two commands of hyperfine. */
bool matches_find(struct matches *matches, struct result_file *files, struct error *err);
void matches_release(struct matches *matches);
