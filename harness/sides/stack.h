/* One built side of a target: the package's build, on those of the targets that it uses. */
#pragma once

#include "harness/builder/build.h"
#include "harness/layout/layout.h"
#include "harness/sandbox/workspace.h"

/* A build's files in one lane. The first lane has the build's own workspace, and the rest twins. */
struct lane_files {
    struct workspace workspace;
    size_t draw; /* the layout that is in it */
};

/* One build of a stack. */
struct layer {
    struct recipe recipe;
    struct build build;
    struct lane_files *lanes; /* open while its target is worked on, like the layouts */
    size_t lane_count;
    struct layouts layouts;
    bool built;
};

struct stack {
    const struct variant *variant; /* NULL if it is prebuilt */
    const struct build *build;     /* the package's */
    struct layer **layers;         /* the package, then what it uses, in one order on all sides */
    size_t layer_count;
};

/* The layer in whose tree @path lies, or NULL. */
struct layer *stack_layer_of(const struct stack *stack, const char *path);
/* "$BUILD/FILE" or "$USES/TARGET/FILE", the same on every side; NULL if @path is in no tree. */
char *stack_name_path(const struct stack *stack, const char *path);
/* The layer that such a @name lies in, and the path below its tree; or NULL. */
struct layer *stack_layer_named(const struct stack *stack, const char *name, const char **relative);

void layer_free(struct layer *layer);
/* Frees the package's layer, and closes its libraries'. */
void stack_release(struct stack *stack);
