#include "analysis/decide/gate.h"

#include "analysis/base/index.h"
#include "analysis/base/text.h"

/* The ways in which a package fails the gate. */
enum failure { OVER_BUDGET, UNDECIDED, MISSING, FAILURES };

/* A shard that is named by itself knows of the packages in the others, but has no record of them.
 */
static void find_missing(struct strlist *missing, const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    AUTO(index) seen = index_of_list(&plan->targets);
    for (size_t i = 0; i < missing->count; i++)
        index_set(&seen, missing->items[i], i);
    for (size_t i = 0; !findings->replicates && plan->shard && i < plan->all_targets.count; i++)
        if (index_set(&seen, plan->all_targets.items[i], i) == NOT_INDEXED)
            strlist_add(missing, plan->all_targets.items[i]);
}

bool gate_judge(struct sections *sections, const struct decisions *decisions)
{
    static const char *const advice[FAILURES][2] = {
        [OVER_BUDGET] = {"Over budget", "Build each without frame pointers and list it under "
                                        "'opted_out' in the policy (--policy), or give it a budget "
                                        "of its own under 'packages'."},
        [UNDECIDED] = {"Undecided", "Run the command that 'fpab decide' gives for each, or remove "
                                    "the cause that it names."},
        [MISSING] = {"Missing", "Name all the shards, and run again any that is lost or damaged."}};
    struct strlist failed[FAILURES] = {0};
    for (size_t i = 0; i < decisions->count; i++) {
        const struct decision *decision = &decisions->items[i];
        if (target_is_stand_in(decision->target->record))
            strlist_add(&failed[MISSING], decision->target->label);
        else if (decision->kind != DECISION_KEEP && !decision->opted_out)
            strlist_add(&failed[decision->kind == DECISION_OPT_OUT ? OVER_BUDGET : UNDECIDED],
                        decision->target->label);
    }
    find_missing(&failed[MISSING], decisions->findings);
    size_t count = failed[OVER_BUDGET].count + failed[UNDECIDED].count + failed[MISSING].count;
    if (count)
        sections_caption(sections, "The gate fails for %zu package%s:", count,
                         count == 1 ? "" : "s");
    else if (!decisions->count)
        sections_say(sections, "The gate fails, because the studies hold no package.");
    else
        sections_say(sections, "The gate passes: each package is kept, or has opted out.");
    for (size_t i = 0; i < FAILURES; i++) {
        AUTO_FREE char *names = strlist_join(&failed[i], ", ");
        if (failed[i].count)
            sections_item(sections, "%s: %s. %s", advice[i][0], names, advice[i][1]);
        strlist_release(&failed[i]);
    }
    return decisions->count && !count;
}
