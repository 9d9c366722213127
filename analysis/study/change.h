/* What a study of `fpab check` stores beyond what any study does. Such a study has four sides: two
 * commits, the base and the head of a change, each without and with frame pointers. A member's
 * name is its stored key, as in study.h. */
#pragma once

#include "analysis/study/note.h"

/* The places of the sides in the plan. */
enum { BASE_OMIT, BASE_FP, HEAD_OMIT, HEAD_FP, CHANGE_SIDES };
#define CHANGE_VARIANTS "base-omit,base-fp,head-omit,head-fp"

/* How the base commit follows from the one that --base names. */
enum base_choice {
    BASE_AS_NAMED,
    BASE_AT_BRANCHING, /* that has moved on, so the base is where the head branched off it */
    BASE_AHEAD,        /* it is as named, although it descends from the head */
    BASE_UNRELATED,    /* it is as named, since no history links it to the head */
    BASE_HISTORY_CUT,  /* it is as named, since a shallow checkout hides the history between them */
};

/* What became of the changes in the user's checkout that no commit holds. */
enum uncommitted { UNCOMMITTED_NONE, UNCOMMITTED_MEASURED, UNCOMMITTED_LEFT_OUT };

extern const char *const base_choice_names[];
extern const char *const uncommitted_names[];

/* The change that a study checks. */
struct code_change {
    char *base_ref, *head_ref; /* as they were typed; @head_ref is NULL without --head */
    char *base, *head;         /* the hashes of the commits that are compared */
    enum base_choice base_choice;
    enum uncommitted uncommitted;
    double max_slowdown_pct;
    double time_limit_s; /* for measuring the whole suite; NaN for no limit */
    uint64_t workloads;  /* of all targets; they share the time and the chance of an error */
};

/* What a function does about its frame. Of several functions with one name, the last kind counts.
 */
enum framing {
    FRAMING_ABSENT,   /* the side has no such function; it may have been inlined */
    FRAMING_NEEDLESS, /* it has no frame, and the flags that keep frames would give it none */
    FRAMING_PRESENT,
    FRAMING_UNTABLED, /* it is assembly that has neither unwind tables nor the usual prologue */
    FRAMING_MISSING,  /* it has no frame, although it uses the stack or the frame register */
};

/* One function on one side. */
struct function_build {
    enum framing framing;
    bool assembly;
    uint64_t bytes;
    char *code_sha256;      /* the start of a hash of its code before linking; NULL if unknown */
    struct numbers samples; /* in each sampled pair; trailing zeros are left out */
};

/* A function that differs between the commits, or that a sampled pair has seen. */
struct changed_function {
    char *name;                   /* demangled, and without the suffixes of the compiler's clones */
    char *source;                 /* the name of its source file at the head, or NULL */
    struct function_build *sides; /* by side */
    size_t side_count;
};

/* The functions of the rebuilt files that one workload maps. */
struct changed_functions {
    struct changed_function *items;
    size_t count;
    /* By side: how many functions without a name have FRAMING_MISSING, as in stripped files. */
    struct numbers unnamed_missing;
    struct numbers samples; /* [pair * CHANGE_SIDES + side]: all samples of each sampled run */
    double sampling_s;      /* the time that those pairs took */
    struct note *unsampled; /* why sampling was refused, or NULL */
};

extern const struct record_type code_change_type, changed_functions_type;

/* Appends a function that is absent on every side. The result is valid until the next call. */
struct changed_function *changed_functions_add(struct changed_functions *functions,
                                               const char *name);
void changed_functions_drop_last(struct changed_functions *functions);
/* Whether the function's code is known to differ between the commits. */
bool changed_function_differs(const struct changed_function *function);
/* Whether every function has a record of each side. Readers rely on that. */
bool changed_functions_are_whole(const struct changed_functions *functions);
