/* A private home folder, for a build or a workload. Nothing in it leads to the user's own files, so
 * nothing that is done in it can change them. That needs no namespace and no privilege.
 *
 * It starts empty. While a process is traced, its tracer calls home_supply_call() before each use
 * of a path, and that copies in the file of the user's that the process is about to look for. Each
 * is copied once, so what the process changes or removes stays that way. */
#pragma once

#include "analysis/base/record.h"
#include "harness/ptrace/tracee.h"

enum { HOME_COPY_LIMIT_GIB = 2 };

/* Zero-initialised is none, and supplies nothing. */
struct home {
    char *dir;                /* the folder that holds it */
    struct strlist variables; /* those that name its folders, as NAME=FOLDER */
    struct strlist folders;   /* each of its folders, then the user's that it stands for, or "" */
};

extern const struct record_type home_type;

/* The home folder in @dir, which stands for those that fpab's own environment names. */
struct home home_in(const char *dir);
/* Makes those of its folders that are missing. */
bool home_create(const struct home *home, struct error *err);
/* Points $HOME and the XDG variables in @env at it, and those that name the user's settings. */
void home_export(const struct home *home, struct strlist *env);
/* The user's file that @path stands for, or NULL if it stands for none. */
char *home_original(const struct home *home, const char *path);

/* Copies in all that lies on the way to the absolute @path, and the file itself. It adds the size
 * to *@copied_bytes, and fails if that passes the limit. */
bool home_supply(const struct home *home, const char *path, uint64_t *copied_bytes,
                 struct error *err);
/* The same for the paths of the @call that @pid is about to make. */
bool home_supply_call(const struct home *home, pid_t pid, const struct call *call,
                      uint64_t *copied_bytes, struct error *err);
/* Removes its caches, and the copies that are unchanged and hold no code, so that the user's
 * credentials are not kept with a build. They can then be supplied again. */
bool home_drop_copies(const struct home *home, struct error *err);
void home_release(struct home *home);
