#include "analysis/trend/leads.h"

#include "analysis/base/text.h"
#include "analysis/study/command_line.h"
#include "analysis/study/load.h"

/* One side of a step. */
struct end {
    struct study study;
    const struct source_record *source; /* NULL unless it is a commit */
};

static void end_release(struct end *end)
{
    study_release(&end->study);
}

static struct end end_at(const struct trend *trend, const struct point *point)
{
    struct end end = {0};
    struct error unreadable;
    const char *dir = trend->nights[point->night].dir;
    if (!dir || !study_load_samples(&end.study, dir, &unreadable))
        return end;
    for (size_t t = 0; t < end.study.target_count; t++)
        if (text_equal(end.study.targets[t].name, point->target->name))
            end.source = target_commit(&end.study.targets[t]);
    return end;
}

/* The number of the side that @result compares with the baseline. */
static size_t side_of(const struct point *point)
{
    size_t side = 1;
    for (const struct summary_result *at = point->target->results; at < point->result; at++)
        side += text_equal(at->workload, point->result->workload);
    return side;
}

static char *command_for(const struct trend *trend, const struct track *track, size_t level,
                         suite_finder *find_suites)
{
    const struct level *after = &track->levels.items[level];
    const struct point *good = &track->points[after->earliest - 1],
                       *bad = &track->points[after->latest];
    if (text_equal(point_trait(good, TRAIT_SOURCE), point_trait(bad, TRAIT_SOURCE)))
        return NULL;
    AUTO(end) from = end_at(trend, good);
    AUTO(end) to = end_at(trend, bad);
    if (!from.source || !to.source || text_equal(from.source->version, to.source->version) ||
        side_of(bad) >= to.study.plan.variants.count)
        return NULL;
    find_suites(trend->nights[bad->night].dir, &to.study.plan.suites);
    return repeat_bisect(&to.study.plan, side_of(bad), bad->target->name, bad->result->workload,
                         from.source->version, to.source->version);
}

/* A budget that broke with a regression is explained by that. */
static bool is_explained(const struct trend *trend, const struct trend_event *event)
{
    for (size_t i = 0; event->kind == EVENT_OVER_BUDGET && i < trend->alarms; i++) {
        const struct trend_event *other = &trend->events[i];
        if (other->kind == EVENT_REGRESSION && other->night == event->night &&
            text_equal(other->track->last.target->name, event->track->last.target->name))
            return true;
    }
    return false;
}

void leads_find(struct trend *trend, suite_finder *find_suites)
{
    for (size_t i = 0; i < trend->alarms; i++) {
        struct trend_event *event = &trend->events[i];
        if (!is_explained(trend, event))
            event->command = command_for(trend, event->track, event->level, find_suites);
    }
}
