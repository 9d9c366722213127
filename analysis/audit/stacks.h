/* What sampling running processes found. It names files, and holds nothing from any stack. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/profile.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_GENERATED,
    OBJECT_VDSO,
    OBJECT_DELETED,
    OBJECT_OTHER_NAMESPACE,
    OBJECT_UNREADABLE, /* a file that is out of reach, or code in a process that is */
    OBJECT_KINDS
};

extern const char *const object_kind_names[OBJECT_KINDS];

struct stack_object {
    char *path;
    enum object_kind kind;
    bool was_read;     /* so its tables are known */
    bool flag_changes; /* the functions that lack a frame are not just assembly among framed ones */
    struct note *sframe_refusal;
    char *package; /* NULL if it has none, like the next */
    char *source;
};

/* Why a walk did not give the whole stack. */
enum ending {
    ENDING_WHOLE,
    ENDING_BROKEN,    /* in an object: it lacks a frame, or for the others a table */
    ENDING_CAPPED,    /* the kernel's limit on the depth */
    ENDING_TRUNCATED, /* the copy of the stack was too small to tell */
    ENDING_UNCHECKED, /* in an object where DWARF stops, so the truth is unknown */
    ENDINGS
};

struct walk_end {
    enum ending ending;
    size_t object; /* if it is broken or unchecked */
};

/* Samples that are alike in all but their weight. Objects are given by their numbers. */
struct stack_group {
    double weight;
    struct walk_end ends[UNWINDER_KINDS];
    struct numbers through; /* the objects on the stack, as far as it is known */
    /* Those that would need frames for the walk by frame pointers to be whole. */
    struct numbers lacking;
    bool hopeless; /* it would not be, even then */
    struct numbers
        hiding; /* those that lack a frame in a walk that is whole, and so hide a caller */
};

enum audit_subject { SUBJECT_COMMAND, SUBJECT_PROCESS, SUBJECT_SYSTEM };

struct stacks {
    enum audit_subject subject;
    char *command; /* or NULL */
    uint64_t pid;
    char *failure; /* how the command ended, if that was badly */
    bool cut_off;  /* the time limit ended the command */
    char *event;
    uint64_t frequency, stack_bytes;
    double seconds;
    uint64_t samples, lost;
    uint64_t hidden_processes; /* that were sampled, and whose mappings may not be read */

    /* A sample's weight is its period. */
    double squared_weights;
    struct numbers slices[UNWINDER_KINDS]; /* [slice of time * STACK_CLASSES + class] */
    struct stack_object *objects;
    size_t object_count;
    struct stack_group *groups;
    size_t group_count;
};

void stack_group_release(struct stack_group *group);
void stacks_release(struct stacks *stacks);
