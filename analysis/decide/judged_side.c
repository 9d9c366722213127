#include "analysis/decide/judged_side.h"

#include "analysis/study/codes.h"

bool judged_side_is_fit(const struct plan *plan, size_t side)
{
    const struct side_facts *baseline = &plan->sides[0], *other = &plan->sides[side];
    return baseline->frames != FRAMES_ON && other->frames == FRAMES_ON &&
           side_facts_same_extras(baseline, other);
}

/* Each quality outweighs all that follow it. Opting out changes the package alone, so its own cost
 * is the one to judge; and distributions keep frames in leaves too. */
static unsigned fitness(const struct plan *plan, size_t side)
{
    const struct side_facts *facts = &plan->sides[side];
    const bool qualities[] = {judged_side_is_fit(plan, side), side_facts_is_plain(facts),
                              facts->library_frames != FRAMES_ON, facts->leaf_frames == FRAMES_ON};
    unsigned score = 1;
    for (size_t i = 0; i < COUNT_OF(qualities); i++)
        score = 2 * score + qualities[i];
    return facts->frames == FRAMES_ON ? score : 0;
}

size_t judged_side(const struct plan *plan)
{
    size_t best = 1;
    for (size_t side = 2; side < plan->side_count; side++)
        if (fitness(plan, side) > fitness(plan, best))
            best = side;
    return best;
}
