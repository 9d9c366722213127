/* Remembers the files that a build or a workload used, to tell later whether any has changed. */
#pragma once

#include <sys/stat.h>

#include "analysis/base/record.h"

/* What was done with a file. A probe only asks about it, and an update reads and writes it. */
enum file_use { USE_NONE, USE_PROBE, USE_LIST, USE_READ, USE_WRITE, USE_UPDATE };

struct file_state {
    char *path;
    enum file_use use;
    char *found; /* a digest of what that use can see, such as the names in a listed folder */
    /* While a file keeps this status, it need not be read again. It is zero if that is not
     * certain, and is not stored. */
    struct stat settled;
};

struct file_states {
    struct file_state *marks;
    size_t count;
};

extern const struct record_type file_states_type;

/* Returns a new @path with links followed as far as it exists. NULL for the kernel's own files. */
char *path_real_place(const char *path);
/* Whether @path has such a real place, and that lies below none of the @folders. */
bool path_is_outside(const char *path, const struct strlist *folders);
/* Returns a new text that changes when that @use of @path would find something else. */
char *file_state_digest(const char *path, enum file_use use);
/* Records the present state of @path, which need not exist. */
void file_states_add(struct file_states *file_states, const char *path, enum file_use use);
/* Borrows the first path whose state differs from the recorded one, or returns NULL. */
const char *file_states_first_change(const struct file_states *file_states);
/* Records the present state of every path anew. */
void file_states_renew(struct file_states *file_states);
void file_states_release(struct file_states *file_states);
