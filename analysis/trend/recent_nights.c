#include "analysis/trend/recent_nights.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/trend/summary.h"
#include "analysis/trend/track.h"

/* Studies are nights, however they were made, once a processor has run again on so many days. */
enum { MIN_REPEAT_DAYS = 4, DATE_LENGTH = 10 };

/* What the tracks of one package show. */
struct signs {
    size_t nightly; /* the most nights that one workload has from runs into a folder */
    size_t repeat_days;
    size_t first;
};

static void count_nights(struct signs *signs, const struct track *track,
                         const struct evidence *evidence)
{
    size_t nightly = 0, repeat_days = 0;
    AUTO_FREE const char **last = xcalloc(MAX(track->members, 1), sizeof(*last));
    const char *counted = "";
    for (size_t i = 0; i < track->count; i++) {
        const struct point *point = &track->points[i];
        const struct study *study = &evidence->sittings[point->night].study;
        const char *day = text_or_unknown(study->started), *before = last[point->member];
        nightly += study->plan.nightly;
        if (before && strncmp(before, day, DATE_LENGTH) != 0 &&
            strncmp(counted, day, DATE_LENGTH) != 0) {
            repeat_days++;
            counted = day;
        }
        last[point->member] = day;
    }
    signs->nightly = MAX(signs->nightly, nightly);
    signs->repeat_days = MAX(signs->repeat_days, repeat_days);
    if (track->levels.count > 1)
        signs->first = MAX(signs->first, track_level_night(track, track->levels.count - 1));
}

static double level_over_budget(const struct track *track, size_t first)
{
    double over_pct = NAN;
    for (size_t i = 0; i < track->levels.count; i++)
        if (track_level_night(track, i) < first &&
            track_level(track, i).low_pct > track->budget_pct)
            over_pct = track_level(track, i).change_pct;
    return over_pct;
}

static bool is_of(const struct track *track, const char *target)
{
    return text_equal(track->last.target->name, target);
}

/* A change on one processor counts for all, since the others may not have run since. */
static void add_recent_nights(struct evidence *evidence, const struct tracks *tracks,
                              const char *target)
{
    struct signs signs = {0};
    for (size_t i = 0; i < tracks->count; i++)
        if (is_of(&tracks->items[i], target))
            count_nights(&signs, &tracks->items[i], evidence);
    for (size_t i = 0; i < tracks->fleet_count; i++)
        if (is_of(&tracks->fleets[i], target))
            count_nights(&signs, &tracks->fleets[i], evidence);
    if (signs.nightly < 2 && signs.repeat_days < MIN_REPEAT_DAYS)
        return;
    struct recent_nights *recent_nights =
        ARRAY_PUSH(evidence->recent_nights_list.items, evidence->recent_nights_list.count);
    *recent_nights = (struct recent_nights){xstrdup(target), signs.first, NULL, NAN};
    if (signs.first)
        recent_nights->since =
            xstrdup(text_or_unknown(evidence->sittings[signs.first].study.started));
    for (size_t i = 0; i < tracks->count; i++)
        if (is_of(&tracks->items[i], target) && tracks->items[i].is_usual)
            recent_nights->over_pct =
                fmax(recent_nights->over_pct, level_over_budget(&tracks->items[i], signs.first));
}

void recent_nights_find(struct evidence *evidence, const struct policy *policy)
{
    AUTO(nights) nights = {0};
    for (size_t i = 0; i < evidence->count; i++)
        *ARRAY_PUSH(nights.items, nights.count) = summarise(&evidence->sittings[i].findings);
    AUTO(tracks) tracks = tracks_of(nights.items, nights.count, policy);
    AUTO(index) seen = {0};
    for (size_t i = 0; i < tracks.count; i++)
        if (index_set(&seen, tracks.items[i].last.target->name, i) == NOT_INDEXED)
            add_recent_nights(evidence, &tracks, tracks.items[i].last.target->name);
}
