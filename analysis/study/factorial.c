#include "analysis/study/factorial.h"

#include <sys/param.h>

#include "analysis/base/text.h"

/* What @longer adds to @name after a '+', or NULL. */
static const char *addition_to(const char *name, const char *longer)
{
    const char *rest = text_after(longer, name);
    return rest && *rest == '+' ? rest + 1 : NULL;
}

struct square design_square(const struct plan *plan)
{
    char *const *names = plan->variants.items;
    size_t count = plan->variants.count;
    for (size_t k = 1; k < count; k++) {
        const char *addition = addition_to(names[0], names[k]);
        for (size_t j = 1; addition && j < count; j++)
            for (size_t l = 1; l < count; l++)
                if (j != k && l != k && text_equal(addition_to(names[j], names[l]), addition))
                    return (struct square){j, k, l, addition};
    }
    return (struct square){0};
}

size_t design_comparisons(const struct plan *plan)
{
    return MAX(plan->variants.count, 2) - 1 + (design_square(plan).other ? 2 : 0);
}

bool design_keeps_frames(const char *variant)
{
    return text_fits("?(*+)fp?(-package|-nonleaf)?(+*)", variant);
}
