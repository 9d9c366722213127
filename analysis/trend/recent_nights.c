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

static void add_recent_nights(struct evidence *evidence, const char *target, size_t first)
{
    struct recent_nights_list *list = &evidence->recent_nights_list;
    char *since = first ? xstrdup(text_or_unknown(evidence->sittings[first].study.started)) : NULL;
    index_set(&list->places, target, list->count);
    *ARRAY_PUSH(list->items, list->count) = (struct recent_nights){first, since, NAN};
}

/* A change on one processor counts for all, since the others may not have run since. */
static void find_packages(struct evidence *evidence, const struct tracks *tracks)
{
    AUTO(index) places = {0};
    AUTO(strlist) names = {0};
    AUTO_FREE struct signs *signs = xcalloc(tracks->count + tracks->fleet_count, sizeof(*signs));
    for (size_t i = 0; i < tracks->count + tracks->fleet_count; i++) {
        const struct track *track =
            i < tracks->count ? &tracks->items[i] : &tracks->fleets[i - tracks->count];
        size_t place = index_get_or_set(&places, track->last.target->name, names.count);
        if (place == names.count)
            strlist_add(&names, track->last.target->name);
        count_nights(&signs[place], track, evidence);
    }
    for (size_t i = 0; i < names.count; i++)
        if (signs[i].nightly >= 2 || signs[i].repeat_days >= MIN_REPEAT_DAYS)
            add_recent_nights(evidence, names.items[i], signs[i].first);
}

void recent_nights_find(struct evidence *evidence, const struct policy *policy)
{
    AUTO(nights) nights = {0};
    for (size_t i = 0; i < evidence->count; i++)
        *ARRAY_PUSH(nights.items, nights.count) = summarise(&evidence->sittings[i].findings);
    AUTO(tracks) tracks = tracks_of(nights.items, nights.count, policy);
    find_packages(evidence, &tracks);
    struct recent_nights_list *list = &evidence->recent_nights_list;
    for (size_t i = 0; i < tracks.count; i++) {
        const struct track *track = &tracks.items[i];
        size_t place = index_get(&list->places, track->last.target->name);
        struct recent_nights *own = place < list->count ? &list->items[place] : NULL;
        if (own && track->is_usual)
            own->over_pct = fmax(own->over_pct, level_over_budget(track, own->first));
    }
}
