/* What a side is, as facts about how it was made. Logic reads these; a label is only printed. */
#pragma once

#include "analysis/base/record.h"

enum origin_kind { ORIGIN_BUILT, ORIGIN_COMMAND, ORIGIN_IMPORTED, ORIGIN_PREBUILT, ORIGIN_KINDS };
/* Whether a flag asks for frame pointers. FRAMES_DEFAULT leaves that to the compiler. */
enum frames { FRAMES_DEFAULT, FRAMES_OFF, FRAMES_ON };
/* Which commit a side is built from. Only the sides of `fpab check` have different ones. */
enum side_commit { COMMIT_ONLY, COMMIT_BASE, COMMIT_HEAD };

/* What holds for every target. Each target records the source and the compiler that it got. */
struct side_facts {
    enum origin_kind origin;
    enum frames frames;
    enum frames leaf_frames;    /* in functions that call no others */
    enum frames library_frames; /* in the targets that the package uses */
    bool lto, pgo, bolt, sframe;
    char *compiler;       /* NULL for the target's own */
    char *cxx;            /* the C++ compiler; NULL for the target's own */
    struct strlist flags; /* its own compiler flags, except those that set frames */
    struct strlist env;   /* a hash of each variable that it sets, since values may be private */
    enum side_commit commit;
};

extern const char *const frames_names[];
extern const char *const commit_names[];
extern const struct record_type side_facts_type;

/* What @flag does to frames, if anything. */
enum frames side_flag_frames(const char *flag);
/* Takes account of one more compiler flag, or one more NAME=VALUE. */
void side_facts_add_flag(struct side_facts *side, const char *flag);
void side_facts_add_variable(struct side_facts *side, const char *assignment);

/* Whether the sides have the same commit, LTO, PGO, BOLT, SFrame, compilers, flags and variables.
 * Their frames may differ. */
bool side_facts_same_extras(const struct side_facts *a, const struct side_facts *b);
bool side_facts_equal(const struct side_facts *a, const struct side_facts *b);
/* Whether @side sets nothing but frames. */
bool side_facts_is_plain(const struct side_facts *side);
/* A short hash that is the same in any study that compares two such sides. It is stored, so it must
 * not change. */
char *side_facts_comparison_key(const struct side_facts *baseline, const struct side_facts *side);
void side_facts_release(struct side_facts *side);

/* Four sides that cross one difference with one addition, as omit,fp,omit+pgo,fp+pgo do. The
 * members are indexes of sides, and the fourth side is the baseline. */
struct factorial {
    uint64_t other;         /* fp */
    uint64_t baseline_plus; /* omit+pgo */
    uint64_t other_plus;    /* fp+pgo */
    char *addition;         /* "pgo", for printing */
};

extern const struct record_type factorial_type;

/* The first factorial among the @count @sides, or NULL if they make none. */
struct factorial *factorial_find(const struct side_facts *sides, size_t count);
struct factorial *factorial_new(size_t other, size_t baseline_plus, size_t other_plus,
                                const char *addition);
/* Accepts NULL. */
void factorial_free(struct factorial *factorial);
