#include "harness/build/variant.h"

#include "analysis/base/text.h"

static const struct variant variants[] = {
    {"omit", FRAMES_OMITTED, "-fomit-frame-pointer", false, NULL},
    {"fp", FRAMES_KEPT, "-fno-omit-frame-pointer", true, NULL},
    {"fp-package", FRAMES_KEPT, "-fno-omit-frame-pointer", true, "omit"},
};

bool variant_find(const struct variant **variant, const char *name, struct error *err)
{
    AUTO(strlist) known = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        *variant = &variants[i];
        if (text_equal(variants[i].name, name))
            return true;
        strlist_add(&known, variants[i].name);
    }
    AUTO_FREE char *hint = text_suggest(name, &known);
    return error_set(err, "unknown variant '%s' (%s)", name, hint);
}

const struct variant *variant_of_libraries(const struct variant *variant)
{
    struct error impossible;
    if (variant->libraries)
        variant_find(&variant, variant->libraries, &impossible);
    return variant;
}

void variant_base_flags(struct strlist *flags, const struct target *target)
{
    /* Build systems drop their -O2 all too easily, and no distribution ships without it. */
    strlist_add(flags, "-O2");
    strlist_extend(flags, &target->flags);
}

void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain)
{
    strlist_add(flags, variant->flag);
    if (variant->leaf_frames && toolchain->takes_leaf_flag)
        strlist_add(flags, "-mno-omit-leaf-frame-pointer");
}
