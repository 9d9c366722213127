/* The footprint of one run of a compiler: every file that it or its children read, listed or looked
 * for, and every file that they left behind. While those inputs are the same, another run with the
 * same command and environment would give the same outputs.
 *
 * Each build has a workspace of its own, and all have names of one length. Inputs count as the same
 * if they differ only in that name. */
#pragma once

#include "analysis/base/hash.h"
#include "analysis/base/index.h"
#include "harness/ptrace/tracee.h"

struct footprint {
    char *workspace;
    struct strlist inputs; /* each is a digit, its enum file_use, and then an absolute path */
    char *digest;          /* of what the inputs held */
    struct strlist outputs;
    bool saw_workspace; /* its name was in an input, or in the path by which one was opened */
};

extern const struct record_type footprint_type;

/* Remembers the digests of the files that one workspace's compilers read. Zeroed, it is empty. */
struct digests {
    struct index places;
    struct strlist found;
};

/* A footprint in the making. Start it zeroed, with only the footprint's workspace set. */
struct recording {
    struct footprint footprint;
    struct strlist found; /* the digest of each input, from just before its first use */
    struct index seen;    /* the inputs */
    struct strlist written;
    bool is_spoilt; /* the run did something that a footprint cannot describe */
};

/* Adds @text to @hash, leaving out the name of the @workspace wherever it occurs. */
void footprint_hash_text(struct hash *hash, const char *text, const char *workspace);
/* Rewrites the paths in @footprint as if it had been made in @workspace. */
void footprint_move(struct footprint *footprint, const char *workspace);
/* Whether all inputs still hold what they did. */
bool footprint_is_current(const struct footprint *footprint, struct digests *digests);
/* Borrows the path of the input with that @index, and sets *@use. */
const char *footprint_input(const struct footprint *footprint, size_t index, enum file_use *use);
void footprint_release(struct footprint *footprint);

/* Takes in the @call that @pid, a process of the run, is about to make. @use and @path are what
 * tracee_file_use() gives for it. */
void recording_note_call(struct recording *recording, struct digests *digests, pid_t pid,
                         const struct call *call, enum file_use use, const char *path);
/* Completes the footprint after the run. Returns false if the run cannot be repeated from it: for
 * example, it asked for the date, used a socket, or one of its inputs has changed meanwhile. */
bool recording_finish(struct recording *recording, struct digests *digests);
void recording_release(struct recording *recording);
void digests_release(struct digests *digests);
