/* One side of a target: a stack of builds, or for `fpab compare` a ready command. */
#pragma once

#include "harness/layout/layout.h"

/* One build of a stack. */
struct layer {
    struct recipe recipe;
    struct build build;
    struct layouts layouts;
    bool built;
};

struct side {
    const char *command;           /* NULL: the workload's own */
    const struct variant *variant; /* NULL without a build, like the rest */
    const struct build *build;     /* the package's */
    struct layer **layers;         /* the package, then what it uses, in one order on all sides */
    size_t layer_count;
};

/* The layer in whose tree @path lies, or NULL. */
struct layer *side_layer_of(const struct side *side, const char *path);
/* "$BUILD/FILE" or "$USES/TARGET/FILE", the same on every side; NULL if @path is in no tree. */
char *side_name_path(const struct side *side, const char *path);
/* The layer that such a @name lies in, and the path below its tree; or NULL. */
struct layer *side_layer_named(const struct side *side, const char *name, const char **relative);
