#include "analysis/study/released_labels.h"

#include <string.h>

#include "analysis/base/text.h"

/* Sets what the built-in parts of @label say, and returns the others: the suite's own. */
static struct strlist read_label(struct side_facts *side, const char *label)
{
    static const struct {
        const char *name;
        struct side_facts facts;
    } parts[] = {
        {"omit", {.frames = FRAMES_OFF, .library_frames = FRAMES_OFF}},
        {"fp", {.frames = FRAMES_ON, .leaf_frames = FRAMES_ON, .library_frames = FRAMES_ON}},
        {"fp-package",
         {.frames = FRAMES_ON, .leaf_frames = FRAMES_ON, .library_frames = FRAMES_OFF}},
        {"fp-nonleaf",
         {.frames = FRAMES_ON, .leaf_frames = FRAMES_OFF, .library_frames = FRAMES_ON}},
    };
    AUTO(strlist) names = {0};
    struct strlist own = {0};
    strlist_split(&names, label, "+");
    for (size_t i = 0; i < names.count; i++) {
        size_t part = 0;
        while (part < COUNT_OF(parts) && !text_equal(parts[part].name, names.items[i]))
            part++;
        if (part < COUNT_OF(parts))
            *side = parts[part].facts;
        else if (!text_fits("@(default|lto|pgo|bolt)", names.items[i]))
            strlist_add(&own, names.items[i]);
    }
    side->lto = strlist_has(&names, "lto");
    side->pgo = strlist_has(&names, "pgo");
    side->bolt = strlist_has(&names, "bolt");
    return own;
}

static void read_flags(struct side_facts *side, const struct strlist *flags)
{
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (!(side->lto && text_fits("-flto?(=auto)", flag)) &&
            !(side->bolt &&
              text_fits("@(-Wl,--emit-relocs|-fno-reorder-blocks-and-partition)", flag)))
            side_facts_add_flag(side, flag);
    }
}

/* Of a suite's own part, only the flags were recorded. Its name stands in for its variables and
 * its compiler, so that two sides with that part are alike and two without are not. */
static void derive_built(struct side_facts *side, const char *label,
                         const struct build_record *build)
{
    AUTO(strlist) own = read_label(side, label);
    enum frames by_label = side->frames;
    if (own.count && build)
        read_flags(side, &build->variant_flags);
    if (side->frames != by_label)
        side->library_frames = side->frames;
    for (size_t i = 0; i < own.count; i++)
        side_facts_add_variable(side, own.items[i]);
}

static enum origin_kind origin_of(const struct plan *plan)
{
    if (plan->imports.count)
        return ORIGIN_IMPORTED;
    return !plan->suites.count && text_equal(plan->variants.items[0], "A") ? ORIGIN_COMMAND
                                                                           : ORIGIN_BUILT;
}

/* What @longer adds to @label after a '+', or NULL. */
static const char *addition_to(const char *label, const char *longer)
{
    const char *rest = text_after(longer, label);
    return rest && *rest == '+' ? rest + 1 : NULL;
}

/* It went by the labels' spelling, and a factorial widens intervals: so must we. */
static struct factorial *derive_factorial(const struct strlist *labels)
{
    for (size_t plus = 1; plus < labels->count; plus++) {
        const char *addition = addition_to(labels->items[0], labels->items[plus]);
        for (size_t other = 1; addition && other < labels->count; other++)
            for (size_t both = 1; both < labels->count; both++)
                if (other != plus && both != plus &&
                    text_equal(addition_to(labels->items[other], labels->items[both]), addition))
                    return factorial_new(other, plus, both, addition);
    }
    return NULL;
}

void released_derive_sides(struct study *study)
{
    struct plan *plan = &study->plan;
    const struct build_record *builds = NULL;
    for (size_t t = 0; t < study->target_count && !builds; t++)
        if (study->targets[t].build_count == plan->variants.count)
            builds = study->targets[t].builds;
    while (plan->side_count)
        side_facts_release(&plan->sides[--plan->side_count]);
    for (size_t i = 0; i < plan->variants.count; i++) {
        struct side_facts *side = ARRAY_PUSH(plan->sides, plan->side_count);
        side->origin = origin_of(plan);
        if (side->origin == ORIGIN_BUILT)
            derive_built(side, plan->variants.items[i], builds ? &builds[i] : NULL);
    }
    factorial_free(plan->factorial);
    plan->factorial = derive_factorial(&plan->variants);
    plan->sides_derived = true;
}

char *released_comparison_key(const char *comparison)
{
    const char *middle = strstr(comparison, " against ");
    if (!middle)
        return xstrdup(comparison);
    AUTO_FREE char *label = xstrndup(comparison, (size_t)(middle - comparison));
    AUTO(side_facts) baseline = {0};
    AUTO(side_facts) side = {0};
    derive_built(&baseline, middle + strlen(" against "), NULL);
    derive_built(&side, label, NULL);
    return side_facts_comparison_key(&baseline, &side);
}

const char *released_c_compiler(const struct build_record *build)
{
    const char *joint = strstr(build->compiler, " with ");
    return joint ? joint + strlen(" with ") : build->compiler;
}
