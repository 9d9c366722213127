#include "analysis/audit/culprits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/findings/profile_findings.h"

enum { MAX_STEPS = 20, MAX_FIRST_FEW = 5 };
static const double negligible_pct = 1;

static struct unwinder_shares shares_of(const struct stacks *stacks, size_t kind, double total)
{
    /* Scale the weights to Kish's effective sample size, which the intervals need. */
    AUTO(numbers) counts = {0};
    for (size_t i = 0; i < stacks->slices[kind].count; i++)
        numbers_add(&counts,
                    stacks->slices[kind].items[i] / round(stacks->squared_weights / total));
    struct unwinder_shares shares = {benefit_share(&counts, STACK_EXACT, STACK_SKIPPED),
                                     .exact = benefit_share(&counts, STACK_EXACT, STACK_EXACT)};
    for (size_t g = 0; g < stacks->group_count; g++)
        shares.endings_pct[stacks->groups[g].ends[kind].ending] += stacks->groups[g].weight;
    for (size_t i = 0; i < ENDINGS; i++)
        shares.endings_pct[i] *= 100 / total;
    return shares;
}

/* Returns the harm of each of @count parts, such as packages. @parts gives each object's part, or
 * NOT_INDEXED. A stack counts once for a part, however many of the part's objects it holds. */
static struct harm *harms_of(const struct stacks *stacks, const size_t *parts, size_t count,
                             double total)
{
    struct harm *harms = xcalloc(count, sizeof(*harms));
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++) {
        double pct = 100 * g->weight / total;
        const struct id_set *sets[] = {&g->through, &g->lacking, &g->hiding};
        for (size_t set = 0; set < COUNT_OF(sets); set++) {
            AUTO(id_set) counted = {0};
            for (size_t i = 0; i < sets[set]->count; i++) {
                size_t part = parts[sets[set]->items[i]];
                if (part >= count || !id_set_add(&counted, part))
                    continue;
                double *shares[] = {&harms[part].through_pct, &harms[part].lacking_pct,
                                    &harms[part].hiding_pct};
                *shares[set] += pct;
            }
        }
        struct walk_end end = g->ends[UNWINDER_FRAMES];
        if (end.ending == ENDING_BROKEN && parts[end.object] < count)
            harms[parts[end.object]].broken_pct += pct;
        if (end.ending == ENDING_UNCHECKED && parts[end.object] < count)
            harms[parts[end.object]].unchecked_pct += pct;
    }
    return harms;
}

static int compare_harms(const struct harm *a, const struct harm *b)
{
    const double left[] = {a->broken_pct, a->lacking_pct, a->hiding_pct, a->unchecked_pct,
                           a->through_pct},
                 right[] = {b->broken_pct, b->lacking_pct, b->hiding_pct, b->unchecked_pct,
                            b->through_pct};
    return numbers_descending(left, right, COUNT_OF(left));
}

static int worst_object_first(const void *left, const void *right)
{
    const struct object_harm *a = left, *b = right;
    int order = compare_harms(&a->harm, &b->harm);
    return order ? order : strcmp(a->record->path, b->record->path);
}

static int worst_source_first(const void *left, const void *right)
{
    const struct source_harm *a = left, *b = right;
    int order = compare_harms(&a->harm, &b->harm);
    return order ? order : strcmp(a->name, b->name);
}

static void judge_objects(struct culprits *culprits, double total)
{
    const struct stacks *stacks = culprits->stacks;
    size_t count = stacks->object_count;
    AUTO_FREE size_t *selves = xcalloc(count, sizeof(size_t));
    AUTO_FREE size_t *kinds = xcalloc(count, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        selves[i] = i;
        kinds[i] = stacks->objects[i].kind;
    }
    AUTO_FREE struct harm *own = harms_of(stacks, selves, count, total);
    AUTO_FREE struct harm *by_kind = harms_of(stacks, kinds, OBJECT_KINDS, total);
    memcpy(culprits->kinds, by_kind, sizeof(culprits->kinds));
    culprits->objects = xcalloc(count, sizeof(*culprits->objects));
    for (size_t i = 0; i < count; i++) {
        culprits->objects[i] = (struct object_harm){&stacks->objects[i], .harm = own[i]};
        culprits->culprit_count +=
            own[i].broken_pct + own[i].lacking_pct + own[i].hiding_pct + own[i].unchecked_pct > 0;
    }
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++)
        for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
            if (g->ends[kind].ending == ENDING_BROKEN)
                culprits->objects[g->ends[kind].object].stops_pct[kind] += 100 * g->weight / total;
    qsort(culprits->objects, count, sizeof(*culprits->objects), worst_object_first);
}

/* Returns the position of each object's source, or NOT_INDEXED. Adds the sources that are new. */
static size_t *find_sources(struct culprits *culprits)
{
    const struct stacks *stacks = culprits->stacks;
    size_t *parts = xcalloc(stacks->object_count, sizeof(size_t));
    for (size_t i = 0; i < stacks->object_count; i++) {
        const struct stack_object *object = &stacks->objects[i];
        const char *name = object->source ? object->source : object->path;
        size_t place = 0;
        while (place < culprits->source_count && !text_equal(culprits->sources[place].name, name))
            place++;
        parts[i] = object->kind == OBJECT_FILE ? place : NOT_INDEXED;
        if (parts[i] == culprits->source_count)
            *ARRAY_PUSH(culprits->sources, culprits->source_count) =
                (struct source_harm){name, .is_package = object->source != NULL};
        if (parts[i] != NOT_INDEXED && object->package)
            strlist_add_unique(&culprits->sources[place].packages, object->package);
    }
    return parts;
}

static void judge_sources(struct culprits *culprits, double total)
{
    AUTO_FREE size_t *parts = find_sources(culprits);
    AUTO_FREE struct harm *harms = harms_of(culprits->stacks, parts, culprits->source_count, total);
    for (size_t i = 0; i < culprits->source_count; i++)
        culprits->sources[i].harm = harms[i];
    if (culprits->source_count)
        qsort(culprits->sources, culprits->source_count, sizeof(*culprits->sources),
              worst_source_first);
}

/* Adds the sources that @group still needs. Returns false if no rebuild would make it whole. */
static bool find_missing(struct id_set *missing, const struct stacks *stacks,
                         const struct stack_group *group, const size_t *parts, const bool *rebuilt)
{
    for (size_t i = 0; i < group->lacking.count; i++) {
        size_t object = group->lacking.items[i], part = parts[object];
        if (part == NOT_INDEXED || !stacks->objects[object].flag_changes)
            return false;
        if (!rebuilt[part])
            id_set_add(missing, part);
    }
    return group->ends[UNWINDER_FRAMES].ending == ENDING_BROKEN && !group->unfixable;
}

/* Returns the weight that is whole with the sources that are @rebuilt. A stack that needs further
 * sources adds an equal part of its weight to the @gains of each. That finds sources which only
 * help together. */
static double weigh_rebuilds(struct numbers *gains, const struct stacks *stacks,
                             const size_t *parts, const bool *rebuilt)
{
    double whole = 0;
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++) {
        AUTO(id_set) missing = {0};
        bool fixable = find_missing(&missing, stacks, g, parts, rebuilt);
        if (g->ends[UNWINDER_FRAMES].ending == ENDING_WHOLE || (fixable && !missing.count))
            whole += g->weight;
        for (size_t i = 0; fixable && i < missing.count; i++)
            *numbers_slot(gains, missing.items[i]) += g->weight / (double)missing.count;
    }
    return whole;
}

static bool is_named(const struct source_harm *source, const char *name)
{
    return text_equal(source->name, name) || text_equal(path_base(source->name), name) ||
           strlist_has(&source->packages, name);
}

/* Makes each source that is @chosen a step, once. */
static void add_chosen(struct culprits *culprits, const struct strlist *chosen)
{
    AUTO(id_set) taken = {0};
    for (size_t n = 0; n < chosen->count; n++) {
        bool met = false;
        for (size_t i = 0; i < culprits->source_count; i++)
            if (is_named(&culprits->sources[i], chosen->items[n])) {
                met = true;
                if (id_set_add(&taken, i))
                    ARRAY_PUSH(culprits->steps, culprits->step_count)->source =
                        &culprits->sources[i];
            }
        if (!met)
            strlist_add(&culprits->unseen_names, chosen->items[n]);
    }
}

static void plan_rebuilds(struct culprits *culprits, const struct strlist *chosen, double total)
{
    AUTO_FREE size_t *parts = find_sources(culprits);
    AUTO_FREE bool *rebuilt = xcalloc(culprits->source_count, sizeof(bool));
    add_chosen(culprits, chosen);
    size_t chosen_count = culprits->step_count;
    double now_pct = culprits->unwinders[UNWINDER_FRAMES].endings_pct[ENDING_WHOLE], end_pct;
    for (size_t step = 0;; step++) {
        AUTO(numbers) gains = {0};
        end_pct = 100 * weigh_rebuilds(&gains, culprits->stacks, parts, rebuilt) / total;
        if (step)
            culprits->steps[step - 1].whole_pct = end_pct;
        if (step >= chosen_count && (!gains.count || step >= MAX_STEPS))
            break;
        if (step >= chosen_count)
            ARRAY_PUSH(culprits->steps, culprits->step_count)->source =
                &culprits->sources[numbers_largest(&gains)];
        rebuilt[culprits->steps[step].source - culprits->sources] = true;
    }
    culprits->main_step_count = chosen_count;
    while (!chosen_count && end_pct - now_pct >= negligible_pct &&
           culprits->main_step_count < MIN(culprits->step_count, MAX_FIRST_FEW))
        now_pct = culprits->steps[culprits->main_step_count++].whole_pct;
}

struct culprits culprits_of(const struct stacks *stacks, const struct strlist *chosen)
{
    struct culprits culprits = {stacks,
                                .lost_pct = 100 * (double)stacks->lost /
                                            ((double)stacks->samples + (double)stacks->lost)};
    double total = 0;
    for (size_t g = 0; g < stacks->group_count; g++)
        total += stacks->groups[g].weight;
    total = total > 0 ? total : NAN;
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        culprits.unwinders[kind] = shares_of(stacks, kind, total);
    for (const struct stack_group *g = stacks->groups; g < stacks->groups + stacks->group_count;
         g++)
        if (g->ends[UNWINDER_FRAMES].ending != ENDING_WHOLE &&
            g->ends[UNWINDER_REFERENCE].ending != ENDING_WHOLE)
            culprits.unsure_pct += 100 * g->weight / total;
    judge_objects(&culprits, total);
    judge_sources(&culprits, total);
    plan_rebuilds(&culprits, chosen, total);
    return culprits;
}

void culprits_release(struct culprits *culprits)
{
    for (size_t i = 0; i < culprits->source_count; i++)
        strlist_release(&culprits->sources[i].packages);
    free(culprits->objects);
    free(culprits->sources);
    free(culprits->steps);
    strlist_release(&culprits->unseen_names);
}
