/* A variant is a way to build a target, such as "fp+lto". docs/variants.md describes them. */
#pragma once

#include "harness/builder/toolchain.h"

struct variant {
    char *name;
    struct side_facts facts;
    bool nonleaf;              /* it keeps frame pointers, but not in leaf functions */
    struct strlist flags;      /* from the suite's definitions of its parts */
    struct strlist env;        /* from those definitions too */
    struct variant *libraries; /* NULL if the libraries that a target uses get this variant */
};

/* Parses @name, whose parts are joined by '+'. Each is built in or defined by @suite, which must
 * outlive the result. The caller frees *@variant, even after a failure. */
bool variant_parse(struct variant **variant, const char *name, const struct suite *suite,
                   struct error *err);
void variant_free(struct variant *variant);
/* Returns the variant in which a target's libraries are built when the target is @variant. */
const struct variant *variant_of_libraries(const struct variant *variant);

/* Fails, with what to install or to add to the suite, if @variant cannot be built for @target.
 * With a NULL @toolchain, it looks at the suite alone. */
bool variant_check(const struct variant *variant, const struct target *target,
                   const struct toolchain *toolchain, struct error *err);
/* Adds the flags that all variants of @target share. The package's own flags can override them. */
void variant_base_flags(struct strlist *flags, const struct target *target,
                        const struct toolchain *toolchain);
/* Adds the flags that make @variant, and that override the package's own. The flags for PGO are not
 * among them, since they depend on the stage of the build. */
void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain);
