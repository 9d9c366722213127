/* The user's files that a workload names or reads. A study stores only this list of them, by which
 * a ticket names them, a bundle takes them, and a replicate knows that it has the same ones. */
#pragma once

#include "analysis/base/record.h"

/* The most that a workload's list hashes, and the most input that a bundle holds. */
enum { MAX_INPUT_MIB = 256 };

/* Only the first two kinds may go into a bundle. */
enum input_kind {
    INPUT_FILE,
    INPUT_FOLDER,  /* it must exist; the files in it are listed by themselves */
    INPUT_PRIVATE, /* it is hidden, or named like a key */
    INPUT_SECRET,  /* its content holds a secret */
    INPUT_LINK,    /* a link on its path leads to another folder */
    INPUT_LARGE,
    INPUT_SYSTEM, /* it is the system's, as the files in /etc are */
};

struct input_record {
    char *path; /* it starts with "/", "~/" or "$SUITE/", and its secrets are concealed */
    enum input_kind kind;
    uint64_t bytes;
    char *sha256; /* NULL if it must not or could not be hashed */
};

struct input_list {
    struct input_record *files;
    size_t count;
    uint64_t unnamed; /* how many private files it read that no command names; none is listed */
    bool incomplete;  /* it may have read more than fpab saw or listed */
};

extern const struct record_type input_list_type;

/* Why an input of this @kind stays out of a bundle, as in "it is a link". NULL if it goes in. */
const char *input_kind_objection(enum input_kind kind);
/* Whether a source of this @kind, such as "path", lies at a @location on its author's machine. */
bool source_is_local(const char *kind, const char *location);
/* Why a bundle does not hold such a local source, or NULL if it does. */
const char *source_objection(const char *kind, const char *location);

/* Where a bundle has the input at the stored @path, or the local source of @target, below the
 * folder of a study's inputs. The caller frees each. */
char *input_bundled_path(const char *path, const char *target);
char *source_bundled_path(const char *kind, const char *location, const char *target);

/* The measured target of a study's @recipe, and the folder in which its commands ran. The recipe
 * may be NULL, and so may each result. */
const json *recipe_target(const json *recipe);
const char *recipe_workdir(const json *recipe);
