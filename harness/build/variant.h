/* The ways to build a target. */
#pragma once

#include "analysis/policy/proof.h"
#include "harness/build/toolchain.h"

struct variant {
    const char *name;
    enum frame_intent intent;
    const char *flag;
    bool leaf_frames;
    const char *libraries; /* the variant of what a target uses; NULL: the same */
};

bool variant_find(const struct variant **variant, const char *name, struct error *err);
const struct variant *variant_of_libraries(const struct variant *variant);
/* What every variant of @target starts from. The package's own flags come after these. */
void variant_base_flags(struct strlist *flags, const struct target *target);
void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain);
