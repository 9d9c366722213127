#include "analysis/trend/trend.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/command_line.h"
#include "analysis/study/load.h"

const char *const event_kind_names[] = {"regression", "over-budget", "improvement", "frames-lost",
                                        "failing",    "vanished",    "unfinished",  "stale",
                                        "unfetched",  "doubted"};
const char *const event_status_names[] = {"new", "acknowledged", "undone", "noted"};

/* A night is suspect so many standard deviations above a level that has this many nights. */
static const double suspect_z = 2.5;
/* And a part of a regression is left if it is so many above the level before. */
static const double left_z = 2.5;
enum { MIN_NIGHTS_TO_SUSPECT = 2 };
/* A nightly job may be late, but not skip a night. */
static const double default_max_age_s = 36 * 3600;

/* Why what has happened to @track since that @night is to raise no alarm, or NULL. */
static const char *trend_acknowledges(const struct trend *trend, const struct track *track,
                                      size_t night, const struct policy *policy)
{
    const char *workload = track->last.result->workload;
    return policy_acknowledges(policy, track->last.target->name, workload ? workload : "geomean",
                               trend->nights[night].started);
}

static struct trend_event *add_event(struct trend *trend, const struct track *track,
                                     enum event_kind kind, size_t night)
{
    struct trend_event *event = ARRAY_PUSH(trend->events, trend->event_count);
    *event =
        (struct trend_event){.kind = kind, .status = EVENT_NOTED, .track = track, .night = night};
    return event;
}

static bool rises(const struct track *track, size_t level)
{
    return track->levels.items[level].value > track->levels.items[level - 1].value;
}

/* The level of its fleet that began with this one, give or take one of its own nights; or 0. */
static size_t level_of_fleet(const struct trend *trend, const struct track *track, size_t level)
{
    const struct track *fleet = &trend->tracks.fleets[track->fleet];
    size_t start = track->levels.items[level].start;
    size_t after = track->points[start - 1 - (start > 1)].night,
           until = track->points[start + (start + 1 < track->count)].night;
    for (size_t i = 1; !track->members && i < fleet->levels.count; i++)
        if (track_level_night(fleet, i) > after && track_level_night(fleet, i) <= until &&
            rises(fleet, i) == rises(track, level))
            return i;
    return 0;
}

/* Whether nothing is left at the @later level of the rise from @before to @after: too little to be
 * a step, or too little to tell from noise and under half of it. */
static bool is_back_at(const struct level *later, const struct level *before,
                       const struct level *after, double min_step)
{
    double left = later->value - before->value,
           error = hypot(hypot(later->error, before->error),
                         hypot(later->systematic_sd, before->systematic_sd));
    return left < min_step || left < fmin(left_z * error, (after->value - before->value) / 2);
}

/* A step that the whole fleet took is one event, on the night when the first of them took it. */
static void add_step(struct trend *trend, const struct track *track, enum event_kind kind,
                     size_t level, const struct policy *policy)
{
    const struct level *levels = track->levels.items;
    size_t shared = level_of_fleet(trend, track, level);
    if (shared && kind != EVENT_OVER_BUDGET)
        return;
    struct trend_event *event =
        add_event(trend, track, kind,
                  shared ? track_level_night(&trend->tracks.fleets[track->fleet], shared)
                         : track_level_night(track, level));
    event->level = level;
    if (kind == EVENT_IMPROVEMENT)
        return;
    event->reason = trend_acknowledges(trend, track, event->night, policy);
    double min_step = log1p(policy->min_step_pct / 100);
    bool undone = false;
    for (size_t later = level + 1; kind == EVENT_REGRESSION && later < track->levels.count; later++)
        undone |= is_back_at(&levels[later], &levels[level - 1], &levels[level], min_step);
    event->partly_undone =
        !undone && levels[track->levels.count - 1].value < levels[level].value - min_step;
    event->status = undone ? EVENT_UNDONE : event->reason ? EVENT_ACKNOWLEDGED : EVENT_NEW;
}

/* Whether its fleet has fallen since its own last change: it may never run again to show that. */
static bool fleet_has_fallen(const struct trend *trend, const struct track *track)
{
    const struct track *fleet = &trend->tracks.fleets[track->fleet];
    size_t last = fleet->levels.count - 1;
    return fleet->levels.count > 1 && !rises(fleet, last) &&
           track_level_night(fleet, last) > track_level_night(track, track->levels.count - 1) &&
           !level_of_fleet(trend, track, track->levels.count - 1);
}

static void note_budget(struct trend *trend, const struct track *track, const struct policy *policy)
{
    size_t broken = track->levels.count - 1;
    if (track->members || track->levels.count < 2 ||
        !(track_level_at(track, broken, trend->tracks.alpha).low_pct > track->budget_pct))
        return;
    while (broken && track_level(track, broken - 1).change_pct > track->budget_pct)
        broken--;
    if (broken && !fleet_has_fallen(trend, track))
        add_step(trend, track, EVENT_OVER_BUDGET, broken, policy);
}

/* The first night of the last stretch in which the package has been without frame pointers. */
static size_t frames_lost_since(const struct track *track)
{
    if (track->last.result->state == RESULT_FLAG_MISSED)
        return track->has_worked ? track->failing_since : 0;
    for (size_t i = track->count; i-- > 1;) {
        const struct point *before = &track->points[i - 1], *now = &track->points[track->count - 1];
        if ((now->target->omits_itself && !before->target->omits_itself) ||
            now->result->framed_pct < before->result->framed_pct / 2)
            return track->points[i].night;
    }
    return 0;
}

struct ending {
    size_t night; /* the last of its fleet */
    const struct track *track;
};

static int by_latest(const void *a, const void *b)
{
    return COMPARE(((const struct ending *)b)->night, ((const struct ending *)a)->night);
}

/* Returns, for each fleet, the first night after its last that could have had its workload; or 0.
 * Such a night has the package, or one of the fleet's models. Other models may run other suites. */
static size_t *find_vanished(const struct trend *trend)
{
    const struct tracks *tracks = &trend->tracks;
    size_t *vanished = xcalloc(tracks->fleet_count, sizeof(*vanished));
    AUTO_FREE struct ending *endings = xcalloc(tracks->count, sizeof(*endings));
    for (size_t i = 0; i < tracks->count; i++)
        endings[i] =
            (struct ending){tracks->fleets[tracks->items[i].fleet].last.night, &tracks->items[i]};
    qsort(endings, tracks->count, sizeof(*endings), by_latest);
    /* The first night from @night on that has each. */
    AUTO(index) packages = {0};
    AUTO(index) models = {0};
    for (size_t i = 0, night = trend->night_count; i < tracks->count; i++) {
        while (night > endings[i].night + 1) {
            const struct summary *own = &trend->nights[--night];
            for (size_t t = 0; !own->rechecks && t < own->target_count; t++) {
                index_set(&packages, own->targets[t].name, night);
                index_set(&models, own->targets[t].model, night);
            }
        }
        const struct summary_target *target = endings[i].track->last.target;
        size_t by_package = index_get(&packages, target->name),
               by_model = index_get(&models, target->model);
        size_t first = MIN(by_package, by_model), *since = &vanished[endings[i].track->fleet];
        if (first != NOT_INDEXED && (!*since || first < *since))
            *since = first;
    }
    return vanished;
}

static void note_health(struct trend *trend, const struct track *track, size_t vanished)
{
    size_t lost = frames_lost_since(track);
    if (vanished && track->last.night == trend->tracks.fleets[track->fleet].last.night)
        add_event(trend, track, EVENT_VANISHED, vanished);
    else if (lost && !vanished)
        add_event(trend, track, EVENT_FRAMES_LOST, lost);
    else if (track->last.result->state > RESULT_MEASURED && !vanished)
        add_event(trend, track, EVENT_FAILING, track->failing_since);
}

static void note_events(struct trend *trend, const struct track *track, size_t vanished,
                        const struct policy *policy)
{
    size_t first = trend->event_count;
    /* A mean's steps are those of its workloads over again. */
    for (size_t i = 1; track->last.result->workload && i < track->levels.count; i++)
        add_step(trend, track, rises(track, i) ? EVENT_REGRESSION : EVENT_IMPROVEMENT, i, policy);
    note_budget(trend, track, policy);
    for (size_t i = first; i < trend->event_count; i++) {
        /* What is no longer measured cannot be shown to have been mended. */
        if (vanished && trend->events[i].status == EVENT_NEW)
            trend->events[i].status = EVENT_NOTED;
        trend->alarms += trend->events[i].status == EVENT_NEW;
    }
}

static int by_urgency(const void *left, const void *right)
{
    const struct trend_event *a = left, *b = right;
    if ((a->status == EVENT_NEW) != (b->status == EVENT_NEW))
        return a->status == EVENT_NEW ? -1 : 1;
    if (a->night != b->night)
        return a->night > b->night ? -1 : 1;
    if (!a->track->members != !b->track->members)
        return a->track->members ? -1 : 1;
    return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->kind, b->kind);
}

struct trend trend_of(const struct summary *nights, size_t count, const struct policy *policy)
{
    struct trend trend = {nights, count, .tracks = tracks_of(nights, count, policy)};
    const struct tracks *tracks = &trend.tracks;
    AUTO_FREE size_t *vanished = find_vanished(&trend);
    for (size_t i = 0; i < tracks->fleet_count; i++)
        note_events(&trend, &tracks->fleets[i], vanished[i], policy);
    for (size_t i = 0; i < tracks->count; i++) {
        const struct track *track = &tracks->items[i];
        note_events(&trend, track, vanished[track->fleet], policy);
        if (track->last.result->workload)
            note_health(&trend, track, vanished[track->fleet]);
    }
    array_sort(trend.events, trend.event_count, sizeof(*trend.events), by_urgency);
    return trend;
}

bool trend_suspects(const struct trend *trend, const struct track *track, size_t night,
                    const struct policy *policy)
{
    const struct point *point = track->count ? &track->points[track->count - 1] : NULL;
    if (!point || point->night != night || !point->result->workload ||
        trend_acknowledges(trend, track, night, policy))
        return false;
    /* The nights before, or those before a change that only this night and the last have shown. */
    const struct level *level = &track->levels.items[track->levels.count - 1];
    level -= level->start && level->end - level->start <= 2;
    double weight = 0, moment = 0, variance = pow(track->levels.spread, 2);
    size_t nights = 0;
    for (size_t i = level->start; i < level->end && i + 1 < track->count; i++, nights++) {
        double own = 1 / (pow(track->points[i].error, 2) + variance);
        weight += own;
        moment += own * track->points[i].value;
    }
    return nights >= MIN_NIGHTS_TO_SUSPECT &&
           point->value - moment / weight >
               fmax(log1p(policy->min_step_pct / 100),
                    suspect_z * sqrt(pow(point->error, 2) + variance + 1 / weight));
}

void trend_release(struct trend *trend)
{
    for (size_t i = 0; i < trend->event_count; i++)
        free(trend->events[i].command);
    free(trend->events);
    free(trend->gaps);
    tracks_release(&trend->tracks);
}

static void add_gap(struct trend *trend, enum event_kind kind, const struct track *track,
                    size_t night, const struct policy *policy)
{
    if (track && trend_acknowledges(trend, track, night, policy))
        return;
    *ARRAY_PUSH(trend->gaps, trend->gap_count) =
        (struct trend_event){kind, EVENT_NOTED, track, .night = night};
    trend->unfetched += kind == EVENT_UNFETCHED;
}

/* A processor that has failed may never run again, so only a workload's latest result counts. */
static bool is_latest(const struct trend *trend, const struct track *track)
{
    return track->last.night == trend->tracks.fleets[track->fleet].last.night;
}

/* Returns, for each track, the event that note_health() gave it, or NULL. */
static const struct trend_event **list_health(const struct trend *trend)
{
    const struct trend_event **health = xcalloc(trend->tracks.count, sizeof(*health));
    for (size_t i = 0; i < trend->event_count; i++)
        if (trend->events[i].kind >= EVENT_FRAMES_LOST)
            health[trend->events[i].track - trend->tracks.items] = &trend->events[i];
    return health;
}

/* Each processor sees it when it next runs, and one acknowledgement is to cover them all. */
static size_t first_seen(const struct trend *trend, const struct trend_event *event,
                         const struct trend_event *const *health)
{
    size_t night = event->night, well = 0;
    for (size_t i = 0; i < event->track->count && event->track->points[i].night < night; i++)
        well = event->track->points[i].night;
    for (const struct track *track = trend->tracks.fleets[event->track->fleet].next; track;
         track = track->next) {
        const struct trend_event *other = health[track - trend->tracks.items];
        if (other && other->kind == event->kind && track->last.night > well)
            night = MIN(night, other->night);
    }
    return night;
}

/* NaN for a study that does not say when it began. */
static double age_of(const struct summary *night, time_t now)
{
    struct tm utc = {0};
    return strptime(night->started, "%Y-%m-%dT%H:%M:%S", &utc) ? difftime(now, timegm(&utc)) : NAN;
}

void trend_find_gaps(struct trend *trend, const struct policy *policy, time_t now)
{
    size_t newest = 0;
    trend->age_s = NAN;
    trend->max_age_s = policy->max_age_s > 0 ? policy->max_age_s : default_max_age_s;
    for (size_t i = 0; i < trend->night_count; i++)
        if (!trend->nights[i].rechecks && !isnan(age_of(&trend->nights[i], now)))
            trend->age_s = age_of(&trend->nights[newest = i], now);
    if (!(trend->age_s <= trend->max_age_s))
        add_gap(trend, EVENT_STALE, NULL, newest, policy);
    AUTO_FREE const struct trend_event **health = list_health(trend);
    for (size_t i = 0; i < trend->event_count; i++) {
        const struct trend_event *event = &trend->events[i];
        if (event->kind >= EVENT_FRAMES_LOST && is_latest(trend, event->track))
            add_gap(trend, event->kind, event->track, first_seen(trend, event, health), policy);
    }
    for (size_t i = 0; i < trend->tracks.count; i++) {
        const struct track *track = &trend->tracks.items[i];
        const struct summary_result *result = track->last.result;
        if (!result->workload || !is_latest(trend, track))
            continue;
        bool unfinished = result->unfinished || result->state == RESULT_NONE;
        if ((unfinished || result->doubted) && !health[i])
            add_gap(trend, unfinished ? EVENT_UNFINISHED : EVENT_DOUBTED, track, track->last.night,
                    policy);
        if (track->last.target->unfetched && !(health[i] && health[i]->kind == EVENT_VANISHED))
            add_gap(trend, EVENT_UNFETCHED, track, track->last.night, policy);
    }
}

/* What a bisection needs of one night's study, which is read at most once. */
struct night_commits {
    bool is_read, has_suites;
    struct plan plan;
    struct strlist commits;
    struct index places; /* of those, by target */
};

/* The commit that was measured for @point, or NULL. A study that cannot be read only costs the
 * suggestion. */
static const char *commit_at(struct night_commits *all, const struct trend *trend,
                             const struct point *point)
{
    struct night_commits *own = &all[point->night];
    const char *dir = trend->nights[point->night].dir;
    AUTO(study) study = {0};
    struct error unreadable;
    if (!own->is_read && dir && study_load_samples(&study, dir, &unreadable)) {
        for (size_t t = 0; t < study.target_count; t++) {
            const struct source_record *source = target_commit(&study.targets[t]);
            index_get_or_set(&own->places, study.targets[t].name, t);
            strlist_add(&own->commits, source ? source->version : NULL);
        }
        own->plan = study.plan;
        study.plan = (struct plan){0};
    }
    own->is_read = true;
    size_t place = index_get(&own->places, point->target->name);
    return place < own->commits.count ? own->commits.items[place] : NULL;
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
                         struct night_commits *commits, suite_finder *find_suites)
{
    const struct level *after = &track->levels.items[level];
    const struct point *good = &track->points[after->earliest - 1],
                       *bad = &track->points[after->latest];
    if (text_equal(point_trait(good, TRAIT_SOURCE), point_trait(bad, TRAIT_SOURCE)))
        return NULL;
    const char *from = commit_at(commits, trend, good), *to = commit_at(commits, trend, bad);
    struct night_commits *later = &commits[bad->night];
    if (!from || !to || text_equal(from, to) || side_of(bad) >= later->plan.variants.count)
        return NULL;
    if (!later->has_suites)
        find_suites(trend->nights[bad->night].dir, &later->plan.suites);
    later->has_suites = true;
    return command_line_to_bisect(&later->plan, side_of(bad), bad->target->name,
                                  bad->result->workload, from, to);
}

static char *package_and_night(const struct trend_event *event)
{
    return xasprintf("%s/%zu", event->track->last.target->name, event->night);
}

/* A budget that broke with a regression is explained by that. */
void trend_add_bisect_commands(struct trend *trend, suite_finder *find_suites)
{
    AUTO(index) regressions = {0};
    for (size_t i = 0; i < trend->alarms; i++) {
        AUTO_FREE char *key = package_and_night(&trend->events[i]);
        if (trend->events[i].kind == EVENT_REGRESSION)
            index_set(&regressions, key, i);
    }
    AUTO_FREE struct night_commits *commits = xcalloc(trend->night_count, sizeof(*commits));
    for (size_t i = 0; i < trend->alarms; i++) {
        struct trend_event *event = &trend->events[i];
        AUTO_FREE char *key = package_and_night(event);
        if (event->kind != EVENT_OVER_BUDGET || !index_has(&regressions, key))
            event->command = command_for(trend, event->track, event->level, commits, find_suites);
    }
    for (size_t i = 0; i < trend->night_count; i++) {
        plan_release(&commits[i].plan);
        strlist_release(&commits[i].commits);
        index_release(&commits[i].places);
    }
}
