/* The ways to build a target. */
#pragma once

#include "analysis/policy/proof.h"
#include "harness/build/toolchain.h"

struct variant {
    const char *name;
    enum frame_intent intent;
    const char *flag;
    bool leaf_frames;
};

bool variant_find(const struct variant **variant, const char *name, struct error *err);
void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain);
