#include "analysis/trend/lapses.h"

#include <math.h>
#include <sys/param.h>

static void add_lapse(struct trend *trend, enum event_kind kind, const struct track *track,
                      size_t night, const struct policy *policy)
{
    if (track && trend_acknowledges(trend, track, night, policy))
        return;
    *ARRAY_PUSH(trend->lapses, trend->lapse_count) =
        (struct trend_event){kind, EVENT_NOTED, track, .night = night};
    trend->unfetched += kind == EVENT_UNFETCHED;
}

/* A processor that has failed may never run again, so only a workload's latest result counts. */
static bool is_latest(const struct trend *trend, const struct track *track)
{
    return track->last.night == trend->tracks.fleets[track->fleet].last.night;
}

/* Each processor sees it when it next runs, and one acknowledgement is to cover them all. */
static size_t first_seen(const struct trend *trend, const struct trend_event *event)
{
    size_t night = event->night, well = 0;
    for (size_t i = 0; i < event->track->count && event->track->points[i].night < night; i++)
        well = event->track->points[i].night;
    for (const struct trend_event *other = trend->events;
         other < trend->events + trend->event_count; other++)
        if (other->kind == event->kind && other->track->fleet == event->track->fleet &&
            other->track->last.night > well)
            night = MIN(night, other->night);
    return night;
}

/* Whether it has an event of a kind from @first to @last. */
static bool has_event(const struct trend *trend, const struct track *track, enum event_kind first,
                      enum event_kind last)
{
    for (size_t i = 0; i < trend->event_count; i++)
        if (trend->events[i].track == track && trend->events[i].kind >= first &&
            trend->events[i].kind <= last)
            return true;
    return false;
}

/* NaN for a study that does not say when it began. */
static double age_of(const struct summary *night, time_t now)
{
    struct tm utc = {0};
    return strptime(night->started, "%Y-%m-%dT%H:%M:%S", &utc) ? difftime(now, timegm(&utc)) : NAN;
}

void lapses_find(struct trend *trend, const struct policy *policy, time_t now)
{
    size_t newest = 0;
    trend->age_s = NAN;
    trend->max_age_s = policy_max_age(policy);
    for (size_t i = 0; i < trend->night_count; i++)
        if (!trend->nights[i].rechecks && !isnan(age_of(&trend->nights[i], now)))
            trend->age_s = age_of(&trend->nights[newest = i], now);
    if (!(trend->age_s <= trend->max_age_s))
        add_lapse(trend, EVENT_STALE, NULL, newest, policy);
    for (size_t i = 0; i < trend->event_count; i++) {
        const struct trend_event *event = &trend->events[i];
        if (event->kind >= EVENT_FRAMES_LOST && is_latest(trend, event->track))
            add_lapse(trend, event->kind, event->track, first_seen(trend, event), policy);
    }
    for (size_t i = 0; i < trend->tracks.count; i++) {
        const struct track *track = &trend->tracks.items[i];
        const struct summary_result *result = track->last.result;
        if (!result->workload || !is_latest(trend, track))
            continue;
        bool unfinished = result->unfinished || result->state == RESULT_NONE;
        if ((unfinished || result->doubted) &&
            !has_event(trend, track, EVENT_FRAMES_LOST, EVENT_VANISHED))
            add_lapse(trend, unfinished ? EVENT_UNFINISHED : EVENT_DOUBTED, track,
                      track->last.night, policy);
        if (track->last.target->unfetched &&
            !has_event(trend, track, EVENT_VANISHED, EVENT_VANISHED))
            add_lapse(trend, EVENT_UNFETCHED, track, track->last.night, policy);
    }
}
