/* A private home folder, for a build or a workload. Nothing in it leads to the user's own files, so
 * nothing that is done in it can change them. That needs no namespace and no privilege.
 *
 * It starts empty. While a process is traced, its tracer calls home_copy_in_for_call() before
 * each use of a path. That copies in the user's file that the process is about to look for. Each
 * file is copied once, so what the process changes or removes stays that way. */
#pragma once

#include "analysis/base/record.h"
#include "harness/ptrace/tracee.h"

enum { HOME_COPY_LIMIT_GIB = 2 };

/* Zero-initialised is no private home, into which nothing is copied. */
struct home {
    char *dir;                /* the folder that holds it */
    struct strlist variables; /* those that name its folders, as NAME=FOLDER */
    struct strlist folders;   /* each private folder, followed by the user's own or by "" */
};

extern const struct record_type home_type;

/* Describes a private home in @dir, which stands for the folders that fpab's environment names. */
struct home home_in(const char *dir);
/* Makes those of its folders that are missing. */
bool home_create(const struct home *home, struct error *err);
/* Points $HOME, the XDG variables and those that name the user's settings in @env at @home. */
void home_export(const struct home *home, struct strlist *env);
/* Returns a new path: the user's file that the private @path stands for. NULL if there is none. */
char *home_original(const struct home *home, const char *path);

/* Copies in the user's file that the absolute @path stands for, with all that lies on the way to
 * it. Adds their size to *@copied_bytes, and fails if that passes the limit. */
bool home_copy_in(const struct home *home, const char *path, uint64_t *copied_bytes,
                  struct error *err);
/* Copies in the files for the paths of the @call that @pid is about to make. */
bool home_copy_in_for_call(const struct home *home, pid_t pid, const struct call *call,
                           uint64_t *copied_bytes, struct error *err);
/* Removes the home's caches, and the copies that are unchanged and hold no code, so that the user's
 * credentials are not kept with a build. They can then be copied in again. */
bool home_drop_copies(const struct home *home, struct error *err);
void home_release(struct home *home);
