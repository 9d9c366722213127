/* The counts that a live audit collects. They name files, and hold no data from any stack. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/profile.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_GENERATED,
    OBJECT_VDSO,
    OBJECT_DELETED,
    OBJECT_OTHER_NAMESPACE,
    OBJECT_UNREADABLE, /* we may not read the file, or the mappings of its process */
    OBJECT_KINDS
};

extern const char *const object_kind_names[OBJECT_KINDS];

/* A file, or code without one, that was on some sampled stack. */
struct stack_object {
    char *path;
    enum object_kind kind;
    bool was_read;     /* it could be opened, so its tables are known */
    bool flag_changes; /* a rebuild with frame pointers would help: see frames_flag_changes() */
    struct note *sframe_refusal; /* why its SFrame was not read, or NULL */
    char *package, *source;      /* its binary and source packages; NULL if it has none */
};

/* How one unwinder's walk of a stack ended. */
enum ending {
    ENDING_WHOLE,
    ENDING_BROKEN,    /* in an object that lacks the frame or the table that the walk needs */
    ENDING_CAPPED,    /* at the kernel's limit on the depth */
    ENDING_TRUNCATED, /* the copy of the stack was too small to tell */
    ENDING_UNCHECKED, /* in an object where DWARF stops, so the true stack is unknown */
    ENDINGS
};

struct walk_end {
    enum ending ending;
    size_t object; /* where it ended, if it is broken or unchecked */
};

/* Positions in an array, in rising order and each once. Zero-initialised is empty. */
struct id_set {
    size_t *items;
    size_t count;
};

/* Samples that differ only in their weight. An object is named by its position in the stacks. */
struct stack_group {
    double weight;
    struct walk_end ends[UNWINDER_KINDS];
    struct id_set through; /* the objects on the stack, as far as it is known */
    struct id_set lacking; /* the objects that need frames to make the frame-pointer walk whole */
    bool unfixable;        /* the walk would not be whole even if those had frames */
    struct id_set hiding;  /* in a whole walk, the objects whose lack of a frame hides a caller */
};

enum audit_subject { SUBJECT_COMMAND, SUBJECT_PROCESS, SUBJECT_SYSTEM };

struct stacks {
    enum audit_subject subject;
    char *command; /* for SUBJECT_COMMAND, and otherwise NULL */
    uint64_t pid;  /* for SUBJECT_PROCESS */
    char *failure; /* how the command failed, or NULL */
    bool cut_off;  /* the time limit ended the command */
    char *event;
    uint64_t frequency, stack_bytes;
    double seconds;
    uint64_t samples, lost;
    uint64_t hidden_processes; /* sampled processes whose mappings we may not read */

    /* A sample's weight is the number of cycles or nanoseconds that it stands for. */
    double squared_weights;
    struct numbers slices[UNWINDER_KINDS]; /* weights, at [slice of time * STACK_CLASSES + class] */
    struct stack_object *objects;
    size_t object_count;
    struct stack_group *groups;
    size_t group_count;
};

/* Returns whether @id was new. */
bool id_set_add(struct id_set *set, size_t id);
void id_set_release(struct id_set *set);
void stack_group_release(struct stack_group *group);
void stacks_release(struct stacks *stacks);
