#include "harness/cli/recheck.h"

#include <inttypes.h>

#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/trend/history.h"
#include "analysis/trend/nights.h"
#include "harness/cli/suite_study.h"

enum { MAX_RECHECKS = 2 };
/* Of the total time, however few workloads there are to measure. */
static const double least_time_share = 0.1;

/* What the history says of the night. */
struct review {
    struct strlist suspects; /* as globs */
    struct strbuf outcomes;  /* of those that were measured again */
};

static void review_release(struct review *review)
{
    strlist_release(&review->suspects);
    strbuf_release(&review->outcomes);
}

static bool review_night(struct review *review, const struct session *night, char *folder,
                         const struct policy *policy, struct error *err)
{
    AUTO(nights) nights = {0};
    if (!nights_load(&nights, &(struct strlist){(char *[]){folder, NULL}, 1}, err))
        return false;
    AUTO(trend) trend = trend_of(nights.items, nights.count, policy);
    for (size_t i = 0; i < trend.tracks.count; i++) {
        const struct track *track = &trend.tracks.items[i];
        const struct point *last = &track->last;
        const struct summary *own = &nights.items[last->night];
        if (!text_equal(own->started, night->study.started) || own->seed != night->study.plan.seed)
            continue;
        bool suspect = trend_suspects(&trend, track, last->night, policy);
        if (suspect && !last->confirmed) {
            AUTO_FREE char *glob = study_glob_of(last->target->name, last->result->workload);
            strlist_add_unique(&review->suspects, glob);
        }
        AUTO_FREE char *outcome = last->rechecks ? history_recheck(&trend, track, suspect) : NULL;
        if (outcome)
            paragraph_render(&review->outcomes, "- ", outcome, terminal_width());
    }
    return true;
}

static bool measure_again(const struct session *night, const struct measuring *options,
                          const struct strlist *paths, const struct strlist *suspects,
                          uint64_t number, struct error *err)
{
    double workloads = 0;
    for (size_t t = 0; t < night->study.target_count; t++)
        workloads += (double)night->study.targets[t].workload_count;
    AUTO_FREE char *dir = xasprintf("%s-again-%" PRIu64, night->store.dir, number);
    AUTO_FREE char *seed =
        xasprintf("%" PRIu64, rng_derive(night->study.plan.seed, "recheck", number));
    AUTO_FREE char *names = strlist_join(suspects, ", ");
    struct measuring again = *options;
    again.night = &night->study;
    again.into = again.shard = NULL;
    again.output = dir;
    again.seed = seed;
    again.only = *suspects;
    again.total_time_s *= fmax(least_time_share, (double)suspects->count / workloads);
    observer_note(night->observer, "\nMeasuring again what stands out from the nights before: %s",
                  names);
    AUTO(session) session = session_for(night->platform, night->observer);
    return suite_study_sealed(&session, &again, paths, err);
}

bool recheck_night(const struct session *night, const struct measuring *options,
                   const struct strlist *paths, const struct policy *policy, struct error *err)
{
    AUTO_FREE char *folder = xstrdup(options->into);
    for (uint64_t number = 1;; number++) {
        AUTO(review) review = {0};
        if (!review_night(&review, night, folder, policy, err))
            return false;
        if (!review.suspects.count || number > MAX_RECHECKS) {
            terminal_print(&review.outcomes);
            return true;
        }
        if (!measure_again(night, options, paths, &review.suspects, number, err))
            return false;
    }
}
