#include "analysis/trend/trend.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/released_labels.h"

const char *const event_kind_names[] = {"regression",  "over-budget", "improvement",
                                        "frames-lost", "failing",     "vanished"};
const char *const event_status_names[] = {"new", "acknowledged", "undone", "noted"};

/* For a whole suite, each night. It is kept well under the promised 1%, since a false alarm
 * lasts for some nights. */
static const double false_alarm_chance = 0.004;

const char *point_trait(const struct point *point, enum trait trait)
{
    return trait == TRAIT_WORKLOAD ? point->result->definition : point->target->traits.items[trait];
}

struct interval point_interval(const struct point *point)
{
    double value = point->result->value, reach = 1.959964 * point->result->error;
    return (struct interval){100 * expm1(value), 100 * expm1(value - reach),
                             100 * expm1(value + reach)};
}

static struct interval level_at(const struct track *track, size_t level, double alpha)
{
    const struct level *at = &track->levels.items[level];
    return estimate_interval_at(
        &(struct estimate){.value = at->value, .error = at->error, .df = track->levels.df}, alpha);
}

struct interval track_level(const struct track *track, size_t level)
{
    return level_at(track, level, 0.05);
}

/* Names what a point measures, and with a @model also where. */
static char *key_of(const struct point *point, const char *sides, const char *model)
{
    const char *workload = point->result->workload;
    return xasprintf("%s/%s/%s/%s", point->target->name, workload ? workload : "", sides, model);
}

static bool is_usual(const char *sides)
{
    const struct side_facts omit = {.frames = FRAMES_OFF, .library_frames = FRAMES_OFF},
                            fp = {.frames = FRAMES_ON,
                                  .leaf_frames = FRAMES_ON,
                                  .library_frames = FRAMES_ON};
    AUTO_FREE char *usual = side_facts_comparison_key(&omit, &fp);
    return text_equal(sides, usual);
}

/* A release that stored no facts knew a suite's own variants by name, and its nights go on. */
static size_t released_track(const struct trend *trend, const struct index *places,
                             const struct point *point)
{
    AUTO_FREE char *sides = released_comparison_key(point->result->comparison);
    AUTO_FREE char *key = key_of(point, sides, point->target->model);
    size_t place = index_get(places, key);
    return place < trend->track_count && !is_usual(sides) &&
                   text_equal(trend->tracks[place].last.result->sides, sides)
               ? place
               : NOT_INDEXED;
}

static struct track *track_for(struct trend *trend, struct index *places, const struct point *point)
{
    AUTO_FREE char *key = key_of(point, point->result->sides, point->target->model);
    size_t place = index_get(places, key);
    if (place < trend->track_count)
        return &trend->tracks[place];
    place = MIN(released_track(trend, places, point), trend->track_count);
    index_set(places, key, place);
    if (place < trend->track_count)
        return &trend->tracks[place];
    const char *workload = point->result->workload;
    struct track *track = ARRAY_PUSH(trend->tracks, trend->track_count);
    *track = (struct track){.label = xasprintf(workload ? "%s/%s" : "%s %s", point->target->name,
                                               workload ? workload : "geomean"),
                            .is_usual = is_usual(point->result->sides),
                            .first = *point};
    strlist_add_unique(&trend->models, point->target->model);
    return track;
}

static void find_last_nights(struct trend *trend)
{
    AUTO(index) latest = {0};
    /* The second pass tells each track what the first has learnt. */
    for (size_t i = 0; i < 2 * trend->track_count; i++) {
        struct track *track = &trend->tracks[i % trend->track_count];
        AUTO_FREE char *work = key_of(&track->last, track->last.result->sides, "");
        size_t known = index_get(&latest, work);
        track->last_night_anywhere = MAX(track->last.night, known == NOT_INDEXED ? 0 : known);
        index_set(&latest, work, track->last_night_anywhere);
    }
}

static void gather(struct trend *trend)
{
    AUTO(index) places = {0};
    for (size_t night = 0; night < trend->night_count; night++)
        for (size_t t = 0; t < trend->nights[night].target_count; t++) {
            const struct summary_target *target = &trend->nights[night].targets[t];
            for (size_t i = 0; i < target->result_count; i++) {
                struct point point = {night, target, &target->results[i]};
                struct track *track = track_for(trend, &places, &point);
                if (track->last.target && track->last.result->state <= RESULT_MEASURED)
                    track->last_good = track->last;
                track->last = point;
                if (point.result->state == RESULT_MEASURED && fabs(point.result->value) < 50 &&
                    point.result->error >= 0)
                    *ARRAY_PUSH(track->points, track->count) = point;
            }
        }
}

static void find_levels(struct track *track, double alpha, const struct policy *policy)
{
    AUTO_FREE struct night *nights = xcalloc(track->count, sizeof(*nights));
    for (size_t i = 0; i < track->count; i++) {
        const struct point *point = &track->points[i];
        nights[i] = (struct night){point->result->value, point->result->error, false};
        /* Runners from a pool differ every night, and that must not make one wild night a change.
         */
        for (enum trait trait = 0; i && trait < TRAITS; trait++)
            nights[i].marked |=
                trait != TRAIT_MACHINE &&
                !text_equal(point_trait(point, trait), point_trait(point - 1, trait));
    }
    track->levels = changes_find(nights, track->count, alpha, log1p(policy->min_step_pct / 100));

    const struct summary_target *target = track->last.target;
    struct exception terms = policy_for(policy, target->name);
    /* The results of one comparison stand together. */
    const struct summary_result *result = track->last.result,
                                *end = target->results + target->result_count;
    bool alone = !(result > target->results && text_equal(result[-1].sides, result->sides)) &&
                 !(result + 1 < end && text_equal(result[1].sides, result->sides));
    track->budget_pct = alone ? fmin(terms.budget_pct, terms.worst_budget_pct)
                        : track->last.result->workload ? terms.worst_budget_pct
                                                       : terms.budget_pct;
}

static struct trend_event *add_event(struct trend *trend, const struct track *track,
                                     enum event_kind kind, size_t night)
{
    struct trend_event *event = ARRAY_PUSH(trend->events, trend->event_count);
    *event =
        (struct trend_event){.kind = kind, .status = EVENT_NOTED, .track = track, .night = night};
    return event;
}

static void add_step(struct trend *trend, const struct track *track, enum event_kind kind,
                     size_t level, const struct policy *policy)
{
    const struct level *levels = track->levels.items;
    struct trend_event *event =
        add_event(trend, track, kind, track->points[levels[level].start].night);
    event->level = level;
    if (kind == EVENT_IMPROVEMENT)
        return;
    const char *workload = track->last.result->workload;
    event->reason =
        policy_acknowledges(policy, track->last.target->name, workload ? workload : "geomean",
                            trend->nights[event->night].started);
    double halfway = (levels[level - 1].value + levels[level].value) / 2;
    bool undone = false;
    for (size_t later = level + 1; kind == EVENT_REGRESSION && later < track->levels.count; later++)
        undone |= levels[later].value < halfway;
    event->status = undone ? EVENT_UNDONE : event->reason ? EVENT_ACKNOWLEDGED : EVENT_NEW;
}

static void note_steps(struct trend *trend, const struct track *track, double alpha,
                       const struct policy *policy)
{
    const struct levels *levels = &track->levels;
    /* A mean's steps are those of its workloads over again. */
    for (size_t i = 1; track->last.result->workload && i < levels->count; i++)
        add_step(trend, track,
                 levels->items[i].value > levels->items[i - 1].value ? EVENT_REGRESSION
                                                                     : EVENT_IMPROVEMENT,
                 i, policy);
    if (!levels->count || !(level_at(track, levels->count - 1, alpha).low_pct > track->budget_pct))
        return;
    size_t broken = levels->count - 1;
    while (broken && track_level(track, broken - 1).change_pct > track->budget_pct)
        broken--;
    if (broken)
        add_step(trend, track, EVENT_OVER_BUDGET, broken, policy);
}

/* The first night of the last stretch in which the package has been without frame pointers. */
static size_t frames_lost_since(const struct track *track)
{
    if (track->last.result->state == RESULT_FLAG_MISSED)
        return track->last_good.target ? track->last_good.night + 1 : 0;
    for (size_t i = track->count; i-- > 1;) {
        const struct point *before = &track->points[i - 1], *now = &track->points[track->count - 1];
        if ((now->target->omits_itself && !before->target->omits_itself) ||
            now->result->framed_pct < before->result->framed_pct / 2)
            return track->points[i].night;
    }
    return 0;
}

/* The first night without it, if its model of machine has run since and nothing else took it over.
 */
static size_t vanished_since(const struct trend *trend, const struct track *track)
{
    if (track->last_night_anywhere > track->last.night)
        return 0;
    for (size_t night = track->last.night + 1; night < trend->night_count; night++)
        for (size_t t = 0; t < trend->nights[night].target_count; t++)
            if (text_equal(trend->nights[night].targets[t].model, track->last.target->model))
                return night;
    return 0;
}

static void note_health(struct trend *trend, const struct track *track)
{
    if (!track->last.result->workload)
        return;
    size_t vanished = vanished_since(trend, track), lost = frames_lost_since(track);
    if (vanished)
        add_event(trend, track, EVENT_VANISHED, vanished);
    else if (lost)
        add_event(trend, track, EVENT_FRAMES_LOST, lost);
    else if (track->last.result->state > RESULT_MEASURED)
        add_event(trend, track, EVENT_FAILING,
                  track->last_good.target ? track->last_good.night + 1 : track->first.night);
}

static int by_urgency(const void *left, const void *right)
{
    const struct trend_event *a = left, *b = right;
    if ((a->status == EVENT_NEW) != (b->status == EVENT_NEW))
        return a->status == EVENT_NEW ? -1 : 1;
    if (a->night != b->night)
        return a->night > b->night ? -1 : 1;
    return a->track != b->track ? (a->track > b->track) - (a->track < b->track)
                                : (int)a->kind - (int)b->kind;
}

struct trend trend_of(const struct summary *nights, size_t count, const struct policy *policy)
{
    struct trend trend = {.nights = nights, .night_count = count};
    gather(&trend);
    find_last_nights(&trend);
    double alpha = false_alarm_chance / fmax((double)trend.track_count, 10);
    for (size_t i = 0; i < trend.track_count; i++) {
        find_levels(&trend.tracks[i], alpha, policy);
        size_t first = trend.event_count;
        note_steps(&trend, &trend.tracks[i], alpha, policy);
        /* What is no longer measured cannot be shown to have been mended. */
        bool gone = vanished_since(&trend, &trend.tracks[i]);
        for (size_t j = first; j < trend.event_count; j++) {
            if (gone && trend.events[j].status == EVENT_NEW)
                trend.events[j].status = EVENT_NOTED;
            trend.alarms += trend.events[j].status == EVENT_NEW;
        }
        note_health(&trend, &trend.tracks[i]);
    }
    if (trend.event_count)
        qsort(trend.events, trend.event_count, sizeof(*trend.events), by_urgency);
    return trend;
}

void trend_release(struct trend *trend)
{
    for (size_t i = 0; i < trend->track_count; i++) {
        free(trend->tracks[i].label);
        free(trend->tracks[i].points);
        levels_release(&trend->tracks[i].levels);
    }
    free(trend->tracks);
    free(trend->events);
    strlist_release(&trend->models);
}
