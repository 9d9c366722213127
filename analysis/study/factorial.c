#include "analysis/study/factorial.h"

#include <stdlib.h>

#include "analysis/base/text.h"

const struct record_type factorial_type =
    RECORD_TYPE(factorial, FIELD(factorial, other, COUNT), FIELD(factorial, baseline_plus, COUNT),
                FIELD(factorial, other_plus, COUNT), FIELD(factorial, addition, NAME));

/* What @larger sets beyond all that @side does, or NULL. */
static char *addition_to(const struct side_facts *side, const struct side_facts *larger)
{
    AUTO(strlist) before = side_facts_extras(side);
    AUTO(strlist) after = side_facts_extras(larger);
    AUTO(strlist) added = {0};
    size_t kept = 0;
    for (size_t i = 0; i < after.count; i++)
        if (kept < before.count && text_equal(after.items[i], before.items[kept]))
            kept++;
        else
            strlist_add(&added, after.items[i]);
    return side_facts_same_frames(side, larger) && kept == before.count && added.count
               ? strlist_join(&added, " ")
               : NULL;
}

/* The same for a reader, to whom the hash of a variable says nothing. */
static char *describe_addition(struct side_facts side, struct side_facts larger)
{
    bool has_variables = larger.env.count > side.env.count;
    side.env = larger.env = (struct strlist){0};
    AUTO_FREE char *rest = addition_to(&side, &larger);
    if (!has_variables)
        return xstrdup(rest);
    return rest ? xasprintf("%s with its env", rest) : xstrdup("the added env");
}

struct factorial *factorial_find(const struct side_facts *sides, size_t count)
{
    for (size_t plus = 1; plus < count; plus++) {
        AUTO_FREE char *addition = addition_to(&sides[0], &sides[plus]);
        for (size_t other = 1; addition && other < count; other++)
            for (size_t both = 1; both < count; both++) {
                AUTO_FREE char *same = addition_to(&sides[other], &sides[both]);
                if (other == plus || both == plus || !text_equal(same, addition))
                    continue;
                AUTO_FREE char *words = describe_addition(sides[0], sides[plus]);
                return factorial_new(other, plus, both, words);
            }
    }
    return NULL;
}

struct factorial *factorial_new(size_t other, size_t baseline_plus, size_t other_plus,
                                const char *addition)
{
    struct factorial *factorial = xcalloc(1, sizeof(*factorial));
    *factorial = (struct factorial){other, baseline_plus, other_plus, xstrdup(addition)};
    return factorial;
}

void factorial_free(struct factorial *factorial)
{
    if (factorial)
        free(factorial->addition);
    free(factorial);
}
