#include "harness/cli/bisector.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/process/interrupt.h"

/* Valgrind counts the instructions of a run up to this long within a minute or two. */
static const double quick_run_s = 0.5;

static double clearness(const struct trail *trail)
{
    const struct search *search = &trail->search;
    double z = fabs(search->ends.value) / search->ends.error;
    return search->state == SEARCH_END_UNUSABLE ? -1 : isnan(z) ? 0 : z;
}

static bool ends_differ(const struct trail *trail)
{
    return trail->search.state > SEARCH_ENDS && trail->search.state < SEARCH_ENDS_ALIKE;
}

/* Chooses the trail to follow as soon as there is one, and until then returns one that is open. */
static struct trail *leading_trail(struct bisector *bisector)
{
    struct trail *end = bisector->trails + bisector->target->workload_count, *open = NULL,
                 *best = bisector->trails;
    if (bisector->followed)
        return bisector->followed;
    for (struct trail *trail = bisector->trails; trail < end; trail++) {
        open = !open && trail->search.state == SEARCH_ENDS ? trail : open;
        if (ends_differ(trail) != ends_differ(best) ? ends_differ(trail)
                                                    : clearness(trail) > clearness(best))
            best = trail;
    }
    if (open && !ends_differ(best))
        return open;
    for (struct trail *trail = bisector->trails; trail < end; trail++)
        if (trail != best && ends_differ(trail))
            strlist_add(&bisector->others, trail->workload);
    return bisector->followed = best;
}

static void take_result(struct bisector *bisector, struct trail *trail,
                        const struct step_result *result, bool stored)
{
    const struct strlist *studies = &bisector->steps->studies;
    const struct commits *commits = trail->search.commits;
    size_t commit = result->measurement.commit;
    search_add(&trail->search, result->measurement);
    notes_append(&trail->reasons, result->reason ? note_copy(result->reason) : NOTE(CODE_OTHER));
    strlist_add(&trail->studies, studies->items[studies->count - 1]);
    AUTO(numbers) left = belief_candidates(trail->search.chances, commits);
    AUTO_FREE char *text = bisection_describe(&result->measurement, result->reason);
    AUTO_FREE char *rest = left.count ? xasprintf("; %zu left", left.count) : xstrdup("");
    observer_note(bisector->observer, "%2zu. %.10s%s %s: %s%s%s", studies->count,
                  commits->items[commit].hash,
                  commit == GOOD_END             ? " (good)"
                  : commit == commits->count - 1 ? " (bad)"
                                                 : "",
                  trail->workload, text, rest, stored ? " (from before)" : "");
}

static bool take_step(struct bisector *bisector, const struct trail *leader, struct error *err)
{
    struct trail *end = bisector->trails + bisector->target->workload_count;
    AUTO(strlist) only = {0};
    for (struct trail *trail = bisector->trails; trail < end; trail++)
        if (bisector->followed ? trail == leader : trail->search.state == SEARCH_ENDS)
            strlist_take(&only, study_glob_of(bisector->target->name, trail->workload));
    AUTO(step) step = {0};
    if (!steps_take(bisector->steps, &step, &leader->search, &only, err))
        return false;
    bisector->cpu_s = step.cpu_s > 0 ? step.cpu_s : bisector->cpu_s;
    size_t before = leader->search.count;
    for (struct trail *trail = bisector->trails; trail < end; trail++)
        for (size_t i = 0; i < step.count; i++)
            if (text_equal(step.items[i].workload, trail->workload) &&
                (trail == leader || trail->search.state == SEARCH_ENDS))
                take_result(bisector, trail, &step.items[i], step.stored);
    return leader->search.count > before ||
           error_set(err, "the studies in %s do not follow each other: remove it to start again",
                     bisector->steps->dir);
}

static bool explain_end(const struct trail *trail, struct error *err)
{
    const struct search *search = &trail->search;
    size_t last = search->count - 1, commit = search->measurements[last].commit;
    const struct note *reason = &trail->reasons.items[last];
    AUTO_FREE char *why = sentence_of(reason);
    return error_set(err, "cannot measure the %s end, %.12s (%s): %s", commit ? "bad" : "good",
                     search->commits->items[commit].hash,
                     note_is(reason, CODE_TOO_FEW_PAIRS) ? "raise --time-limit or --pairs"
                                                         : "mend that, or choose another commit",
                     why);
}

/* The last measurement of each of the candidates' neighbours. */
static void find_neighbours(const struct search *search, size_t *found)
{
    size_t commits[2];
    search_neighbours(search, &commits[0], &commits[1]);
    for (size_t m = 0; m < search->count; m++)
        for (size_t i = 0; i < COUNT_OF(commits); i++)
            if (search->measurements[m].commit == commits[i] &&
                !isnan(search->measurements[m].value))
                found[i] = m;
}

/* The commit stands without its functions, so only an interrupt is an error. */
static bool find_payers(struct bisector *bisector, struct error *err)
{
    const struct trail *trail = bisector->followed;
    size_t found[2] = {0};
    find_neighbours(&trail->search, found);
    bool rose = search_rose(&trail->search);
    AUTO_FREE char *glob = study_glob_of(bisector->target->name, trail->workload);
    observer_note(bisector->observer, "Profiling %.10s and %.10s",
                  trail->search.commits->items[trail->search.measurements[found[0]].commit].hash,
                  trail->search.commits->items[trail->search.measurements[found[1]].commit].hash);
    if (!steps_compare(bisector->steps, &bisector->payers, trail->studies.items[found[!rose]],
                       trail->studies.items[found[rose]], glob, bisector->cpu_s < quick_run_s, err))
        bisector->unprofiled = xstrdup(err->text);
    return interrupt_check(err);
}

bool bisector_run(struct bisector *bisector, const struct commits *commits, struct error *err)
{
    const struct target *target = bisector->target;
    bisector->trails = xcalloc(target->workload_count, sizeof(*bisector->trails));
    for (size_t w = 0; w < target->workload_count; w++)
        bisector->trails[w] =
            (struct trail){target->workloads[w].name, .search = search_start(commits)};
    const struct trail *leader = leading_trail(bisector);
    do {
        if (!take_step(bisector, leader, err))
            return false;
        leader = leading_trail(bisector);
    } while (!search_is_over(&leader->search));
    enum search_state state = leader->search.state;
    if (state == SEARCH_END_UNUSABLE)
        return explain_end(leader, err);
    return (state != SEARCH_FOUND && state != SEARCH_SEVERAL) || find_payers(bisector, err);
}

struct bisection bisector_result(const struct bisector *bisector, const struct plan *plan,
                                 bool first_parent)
{
    const struct trail *trail = bisector->followed;
    return (struct bisection){&trail->search,       bisector->target->name,
                              trail->workload,      &trail->studies,
                              &trail->reasons,      &bisector->others,
                              &bisector->payers,    bisector->unprofiled,
                              bisector->steps->dir, plan,
                              first_parent};
}

void bisector_release(struct bisector *bisector)
{
    for (size_t w = 0; bisector->trails && w < bisector->target->workload_count; w++) {
        search_release(&bisector->trails[w].search);
        notes_release(&bisector->trails[w].reasons);
        strlist_release(&bisector->trails[w].studies);
    }
    free(bisector->trails);
    strlist_release(&bisector->others);
    payers_release(&bisector->payers);
    free(bisector->unprofiled);
}
