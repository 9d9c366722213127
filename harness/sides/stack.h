/* A side that lies in the cache is a stack of builds: the package's own, and below it those of the
 * libraries that it uses. Built and prebuilt sides both keep an array of stacks, one for each side,
 * as the state of their struct sides, and share the file operations here. */
#pragma once

#include "harness/builder/build.h"
#include "harness/layout/layout.h"
#include "harness/sides/origin.h"
#include "harness/workspace/workspace.h"

/* A build's files in one lane. The first lane has the build's own workspace, the others copies. */
struct lane_files {
    struct workspace workspace;
    struct home home; /* in it, if its workloads have one there */
};

/* One build of a stack. Its lanes and layouts exist only while its target is being measured. */
struct layer {
    struct build_spec spec;
    struct build build;
    struct lane_files *lanes;
    size_t lane_count;
    struct strlist used; /* the files that traced runs have used, relative to its workspace */
    struct layouts layouts;
    bool built;
};

struct stack {
    const struct variant *variant; /* NULL if the side is prebuilt */
    const struct build *build;     /* the package's */
    struct layer **layers;         /* the package, then what it uses, in one order on all sides */
    size_t layer_count;
};

static inline struct stack *stack_of(const struct sides *sides, size_t side)
{
    return (struct stack *)sides->state + side;
}

/* Returns the layer in whose tree @path lies, or NULL. */
struct layer *stack_layer_of(const struct stack *stack, const char *path);
/* Finds the layer of a file by its stored @name, and its path below that layer's tree; or NULL. */
struct layer *stack_layer_named(const struct stack *stack, const char *name, const char **relative);
/* Opens the workspaces of a @stack that is built. A failure's note names the side by @label. */
bool stack_open_files(const struct stack *stack, const char *label, struct error *err);
void layer_free(struct layer *layer);
/* Frees the package's layer. Its libraries' layers are shared, and are only closed. */
void stack_release(struct stack *stack);

/* The layers of all sides, each once, although sides may share a library. The packages' come first.
 * It is also the context of jobs that work on the layers in parallel. */
struct all_layers {
    struct layer **items;
    size_t count;
    bool failed;
    struct error failure;
};

struct all_layers all_layers_of(const struct sides *sides);
void all_layers_release(struct all_layers *all);
/* Takes every workload's files out of all lanes, and says whether they next get @drawn layouts. */
bool all_layers_leave(const struct all_layers *all, bool drawn, struct error *err);
/* The @done of workers whose context is a struct all_layers. It keeps the last failure. */
void all_layers_note_end(void *context, size_t job, const struct error *failure);

/* These are operations of an origin, and origin.h has their contracts. */
void stacks_close(struct sides *sides);
bool stacks_enter(struct sides *sides, size_t workload, size_t lane, size_t draw,
                  struct error *err);
void stacks_set_launch(const struct sides *sides, size_t side, struct launch *launch);
const char *stacks_scratch(const struct sides *sides, size_t side);
char *stacks_name_file(const struct sides *sides, size_t side, const char *path);
char *stacks_find_copies(const struct sides *sides, const char *path, struct strlist *copies);
