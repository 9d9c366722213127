#include "analysis/trend/track.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/released_labels.h"

/* For a whole suite, each night, and for a rise or a fall. The other conditions on a change bring
 * it down to what tests/unit/trend/trend_test.c finds. */
static const double false_alarm_chance = 0.012;
/* Two results of one night disagree beyond so many standard errors. */
static const double agreement_z = 3;

const char *point_trait(const struct point *point, enum trait trait)
{
    return trait == TRAIT_WORKLOAD ? point->result->definition : point->target->traits.items[trait];
}

static double systematic_sd_at(const struct point *point)
{
    return fmax(point->result->systematic_sd, 0);
}

struct interval point_interval(const struct point *point)
{
    return interval_of_normal(point->value, hypot(point->error, systematic_sd_at(point)));
}

struct interval track_level_at(const struct track *track, size_t level, double alpha)
{
    const struct level *at = &track->levels.items[level];
    return estimate_interval_at(&(struct estimate){.value = at->value,
                                                   .error = at->error,
                                                   .df = track->levels.df,
                                                   .systematic_sd = at->systematic_sd},
                                alpha);
}

struct interval track_level(const struct track *track, size_t level)
{
    return track_level_at(track, level, 0.05);
}

size_t track_level_night(const struct track *track, size_t level)
{
    return track->points[track->levels.items[level].start].night;
}

bool track_has_changed(const struct track *track, size_t place, enum trait trait)
{
    const struct point *point = &track->points[place];
    const char *now = point_trait(point, trait);
    if (!place || text_equal(now, point_trait(point - 1, trait)))
        return false;
    while (place--)
        if (track->points[place].member == point->member)
            return !text_equal(now, point_trait(&track->points[place], trait));
    return false;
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
static size_t released_track(const struct tracks *tracks, const struct index *places,
                             const struct point *point)
{
    AUTO_FREE char *sides = released_comparison_key(point->result->comparison);
    AUTO_FREE char *key = key_of(point, sides, point->target->model);
    size_t place = index_get(places, key);
    return place < tracks->count && !is_usual(sides) &&
                   text_equal(tracks->items[place].last.result->sides, sides)
               ? place
               : NOT_INDEXED;
}

static struct track track_like(const struct point *point)
{
    const char *workload = point->result->workload;
    return (struct track){.label = xasprintf(workload ? "%s/%s" : "%s %s", point->target->name,
                                             workload ? workload : "geomean"),
                          .is_usual = is_usual(point->result->sides)};
}

static struct track *track_for(struct tracks *tracks, struct index *places,
                               const struct point *point)
{
    AUTO_FREE char *key = key_of(point, point->result->sides, point->target->model);
    size_t place = index_get(places, key);
    if (place < tracks->count)
        return &tracks->items[place];
    place = MIN(released_track(tracks, places, point), tracks->count);
    index_set(places, key, place);
    if (place == tracks->count) {
        *ARRAY_PUSH(tracks->items, tracks->count) = track_like(point);
        strlist_add_unique(&tracks->models, point->target->model);
    }
    return &tracks->items[place];
}

static bool has_figure(const struct point *point)
{
    return point->result->state == RESULT_MEASURED && fabs(point->value) < 50 && point->error >= 0;
}

static void add_point(struct track *track, const struct point *point)
{
    if (!track->last.target || track->last.result->state <= RESULT_MEASURED) {
        track->has_worked = track->last.target != NULL;
        track->failing_since = point->night;
    }
    track->last = *point;
    if (has_figure(point))
        *ARRAY_PUSH(track->points, track->count) = *point;
}

/* A recheck shares whatever lasts a night, so it is no night of its own. It narrows the night's
 * figure, or replaces one that it contradicts: that was picked for being high, and it was not. */
static void add_recheck(struct track *track, const struct point *again,
                        const struct summary *nights)
{
    struct point *point = track->count ? &track->points[track->count - 1] : NULL;
    if (!point || !has_figure(again) || point->night != track->last.night ||
        !text_equal(nights[point->night].started, nights[again->night].rechecks))
        return;
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (!text_equal(point_trait(point, trait), point_trait(again, trait)))
            return;
    double both = hypot(point->error, again->error), difference = again->value - point->value;
    point->rechecks++;
    point->confirmed = fabs(difference) <= agreement_z * both;
    double share = point->confirmed && both > 0 ? pow(point->error / both, 2) : 1;
    point->value += share * difference;
    point->error = sqrt(share) * again->error;
    track->last = *point;
}

static void gather(struct tracks *tracks, const struct summary *nights, size_t count)
{
    AUTO(index) places = {0};
    for (size_t night = 0; night < count; night++)
        for (size_t t = 0; t < nights[night].target_count; t++) {
            const struct summary_target *target = &nights[night].targets[t];
            for (size_t i = 0; i < target->result_count; i++) {
                const struct summary_result *result = &target->results[i];
                const struct point point = {night, target, result, result->value,
                                            .error = result->error};
                if (!nights[night].rechecks) {
                    add_point(track_for(tracks, &places, &point), &point);
                    continue;
                }
                AUTO_FREE char *key = key_of(&point, result->sides, target->model);
                size_t place = index_get(&places, key);
                if (place < tracks->count && result->workload)
                    add_recheck(&tracks->items[place], &point, nights);
            }
        }
}

static int by_night(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->night != b->night ? COMPARE(a->night, b->night) : COMPARE(a->member, b->member);
}

static void join_fleet(struct track *fleet, struct track *track)
{
    track->next = fleet->next;
    fleet->next = track;
    if (track->last.night >= fleet->last.night)
        fleet->last = track->last;
    for (size_t i = 0; track->count > 1 && i < track->count; i++) {
        *ARRAY_PUSH(fleet->points, fleet->count) = track->points[i];
        fleet->points[fleet->count - 1].member = fleet->members;
    }
    fleet->members += track->count > 1;
}

static void form_fleets(struct tracks *tracks)
{
    AUTO(index) places = {0};
    for (size_t i = 0; i < tracks->count; i++) {
        struct track *track = &tracks->items[i];
        AUTO_FREE char *key = key_of(&track->last, track->last.result->sides, "");
        track->fleet = index_get_or_set(&places, key, tracks->fleet_count);
        if (track->fleet == tracks->fleet_count)
            *ARRAY_PUSH(tracks->fleets, tracks->fleet_count) = track_like(&track->last);
        join_fleet(&tracks->fleets[track->fleet], track);
    }
    for (size_t i = 0; i < tracks->fleet_count; i++) {
        struct track *fleet = &tracks->fleets[i];
        if (fleet->members > 1)
            qsort(fleet->points, fleet->count, sizeof(*fleet->points), by_night);
        else
            fleet->members = fleet->count = 0;
    }
}

static void find_levels(struct track *track, double alpha, const struct policy *policy)
{
    AUTO_FREE struct night *nights = xcalloc(track->count, sizeof(*nights));
    for (size_t i = 0, last_mark = 0; i < track->count; i++) {
        const struct point *point = &track->points[i];
        nights[i] = (struct night){point->value, point->error, .processor = point->member,
                                   .systematic_sd = systematic_sd_at(point)};
        /* Runners from a pool differ every night, and so may a source. Neither must make one
         * outlier a change. */
        for (enum trait trait = 0; trait < TRAITS; trait++)
            nights[i].marked |= trait != TRAIT_MACHINE && track_has_changed(track, i, trait);
        nights[i].trusted = point->confirmed || !last_mark || i - last_mark >= LOOK_BACK;
        last_mark = nights[i].marked ? i : last_mark;
    }
    track->levels = changes_find(nights, track->count, alpha, log1p(policy->min_step_pct / 100));
}

static double budget_of(const struct point *last, const struct policy_index *index)
{
    const struct summary_target *target = last->target;
    const struct policy own = policy_index_narrow(index, target->name);
    struct exception terms = policy_for(&own, target->name);
    /* The results of one comparison stand together. */
    const struct summary_result *result = last->result,
                                *end = target->results + target->result_count;
    bool alone = !(result > target->results && text_equal(result[-1].sides, result->sides)) &&
                 !(result + 1 < end && text_equal(result[1].sides, result->sides));
    return alone              ? fmin(terms.budget_pct, terms.worst_budget_pct)
           : result->workload ? terms.worst_budget_pct
                              : terms.budget_pct;
}

struct tracks tracks_of(const struct summary *nights, size_t count, const struct policy *policy)
{
    struct tracks tracks = {0};
    gather(&tracks, nights, count);
    form_fleets(&tracks);
    /* A night adds to one model's tracks, and to their fleets. */
    size_t tested = tracks.fleet_count;
    for (size_t i = 0; i < tracks.fleet_count; i++)
        tested += tracks.fleets[i].members > 0;
    AUTO(policy_index) index = policy_index_of(policy);
    tracks.alpha = false_alarm_chance / fmax((double)tested, 10);
    for (size_t i = 0; i < tracks.count + tracks.fleet_count; i++) {
        struct track *track =
            i < tracks.count ? &tracks.items[i] : &tracks.fleets[i - tracks.count];
        if (i < tracks.count || track->count)
            find_levels(track, tracks.alpha, policy);
        track->budget_pct = budget_of(&track->last, &index);
    }
    return tracks;
}

void tracks_release(struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->count + tracks->fleet_count; i++) {
        struct track *track =
            i < tracks->count ? &tracks->items[i] : &tracks->fleets[i - tracks->count];
        free(track->label);
        free(track->points);
        levels_release(&track->levels);
    }
    free(tracks->items);
    free(tracks->fleets);
    strlist_release(&tracks->models);
}
