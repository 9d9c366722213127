/* The ways to build a target. docs/variants.md describes them. */
#pragma once

#include "harness/builder/toolchain.h"

struct variant {
    char *name;
    struct side_facts facts;
    bool nonleaf;         /* the part that keeps its frames leaves them out of leaves */
    struct strlist flags; /* as the suite gives them, like the next */
    struct strlist env;
    struct variant *libraries; /* for what a target uses; NULL: this one */
};

/* @name is parts joined by '+', each built in or defined by @suite, which must outlive it. */
bool variant_parse(struct variant **variant, const char *name, const struct suite *suite,
                   struct error *err);
void variant_free(struct variant *variant);
const struct variant *variant_of_libraries(const struct variant *variant);

/* Fails, with what to install or to add to the suite, if @variant cannot be built for @target.
 * With a NULL @toolchain, it looks at the suite alone. */
bool variant_check(const struct variant *variant, const struct target *target,
                   const struct toolchain *toolchain, struct error *err);
/* What every variant of @target starts from. The package's own flags come after these. */
void variant_base_flags(struct strlist *flags, const struct target *target,
                        const struct toolchain *toolchain);
/* Without those of a profile, which depend on the stage of the build. */
void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain);
