#include "analysis/stats/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/mem.h"
#include "analysis/stats/numeric.h"

enum { YOUNG_NIGHTS = 3, PRIOR_NIGHTS = 5 };
/* What a short history is assumed to scatter by. No test assumes less, since false alarms come from
 * calm stretches. */
static const double prior_spread = USUAL_STUDY_SPREAD;
/* Two places for a change point fit nearly as well within this, in z squared. A known change draws
 * it to its night from that far. */
static const double near_fit = 6;
/* The log of the likelihood ratio that makes a whole vote. A night has no more, as it may be an
 * outlier.
 */
static const double whole_vote = 5;
/* The votes for a level: of a night that is trusted, of the latest level, and of an earlier one. */
static const double votes_alone = 0.9, votes_at_end = 1.7, votes_between = 2.5;
/* Parts of the chance of a false alarm: see share_of(). */
static const double young_share = 0.02, trusted_share = 0.2, age_power = 10, least_share = 1e-4;
/* A step that is larger than any outlier. */
static const double blatant_step = 0.04;
/* An outlier lies so many standard deviations from its neighbours, and a step so many beyond what
 * the systematic errors of two links explain. */
static const double outlier_z = 3.5, systematic_z = 2.6;

struct sums {
    double weight, moment;
};

struct step_search {
    struct night *nights; /* a copy, in which outliers have huge errors */
    size_t count;
    size_t processors;
    struct sums *running; /* [night * processors + processor], of the nights before it */
    double spread;
    double min_step;
};

/* From the differences between a processor's successive nights, which a step disturbs only once.
 * The youngest may begin a change, and are left out. */
static double find_spread(const struct step_search *search)
{
    double variance = prior_spread * prior_spread;
    AUTO_FREE const struct night **last = xcalloc(search->processors, sizeof(*last));
    for (int pass = 0; pass < 8; pass++) {
        double sum = PRIOR_NIGHTS * prior_spread * prior_spread, kept = PRIOR_NIGHTS;
        memset(last, 0, search->processors * sizeof(*last));
        for (const struct night *now = search->nights;
             now + YOUNG_NIGHTS < search->nights + search->count; now++) {
            const struct night *before = last[now->processor];
            last[now->processor] = now;
            if (!before)
                continue;
            double half_square = pow(now->value - before->value, 2) / 2;
            double own = (pow(now->error, 2) + pow(before->error, 2)) / 2;
            /* A night with a wide interval says little about the spread. */
            double weight =
                fmin(1, pow(4 * (variance + pow(prior_spread, 2)) / (own + variance), 2));
            if (half_square <= 3.5 * 3.5 * (own + variance)) {
                sum += weight * (half_square - own);
                kept += weight;
            }
        }
        variance = fmax(sum / kept, 1e-8);
    }
    return sqrt(variance);
}

static double variance_of(const struct step_search *search, const struct night *night)
{
    return pow(night->error, 2) + pow(search->spread, 2);
}

/* One processor's nights, in order. */
struct own_nights {
    struct night **items;
    size_t count;
};

/* How far @night lies above @other, or with a @sign of -1 below it; 0 unless that is clear. */
static double stands_out(const struct step_search *search, const struct night *night,
                         const struct night *other, double sign)
{
    double distance = sign * (night->value - other->value);
    return distance > outlier_z * sqrt(variance_of(search, night) + variance_of(search, other))
               ? distance
               : 0;
}

/* How far all the nights stand out, from @start to @end, against the next on either side of them,
 * and against one beyond those. So a usual night between two outliers is none itself. */
static double run_stands_out(const struct step_search *search, const struct own_nights *own,
                             size_t start, size_t end, double sign)
{
    double least = INFINITY;
    for (size_t i = start; i < end; i++) {
        const struct night *night = own->items[i];
        least = fmin(least, stands_out(search, night, own->items[end], sign));
        if (start)
            least = fmin(least, stands_out(search, night, own->items[start - 1], sign));
        least = fmin(
            least,
            fmax(start > 1 ? stands_out(search, night, own->items[start - 2], sign) : 0,
                 end + 1 < own->count ? stands_out(search, night, own->items[end + 1], sign) : 0));
    }
    return least;
}

/* Whether a known change can explain it. One that comes most nights explains nothing. */
static bool has_rare_mark(const struct step_search *search, size_t night)
{
    size_t marks = 0, end = MIN(night + 1 + PRIOR_NIGHTS, search->count);
    for (size_t i = night + 1; i < end; i++)
        marks += search->nights[i].marked;
    return search->nights[night].marked && search->nights[night].trusted && marks <= 1;
}

/* How far the latest night lies from the two before it, if only it is an outlier; else 0. */
static double latest_stands_out(const struct step_search *search, const struct own_nights *own)
{
    if (search->processors > 1 || own->count < YOUNG_NIGHTS)
        return 0;
    const struct night *latest = own->items[own->count - 1], *before = latest - 1;
    double distance = fabs(latest->value - before->value);
    bool was_calm = stands_out(search, before, before - 1, 1) == 0 &&
                    stands_out(search, before, before - 1, -1) == 0;
    return !latest->marked && was_calm && distance > blatant_step ? distance : 0;
}

/* What came and went with known changes is no outlier. An extreme latest night counts as one until
 * the next night bears it out. */
static void discount_outliers(struct step_search *search, size_t processor)
{
    AUTO_FREE struct night **items = xcalloc(search->count, sizeof(*items));
    struct own_nights own = {items, 0};
    for (size_t i = 0; i < search->count; i++)
        if (search->nights[i].processor == processor)
            items[own.count++] = &search->nights[i];
    AUTO_FREE double *distances = xcalloc(own.count, sizeof(*distances));
    for (size_t start = 0; start < own.count; start++)
        for (size_t end = start + 1; end < MIN(start + YOUNG_NIGHTS, own.count); end++) {
            if (items[end]->marked &&
                has_rare_mark(search, (size_t)(items[start ? start : end] - search->nights)))
                continue;
            double distance = fmax(run_stands_out(search, &own, start, end, 1),
                                   run_stands_out(search, &own, start, end, -1));
            for (size_t i = start; i < end; i++)
                distances[i] = fmax(distances[i], distance);
        }
    if (own.count)
        distances[own.count - 1] = latest_stands_out(search, &own);
    /* Such a night's pull on a level then falls with its distance. */
    for (size_t i = 0; i < own.count; i++)
        items[i]->error = hypot(items[i]->error, outlier_z * distances[i]);
}

static struct sums sums_of(const struct step_search *search, size_t processor, size_t start,
                           size_t end)
{
    const struct sums *to = &search->running[end * search->processors + processor],
                      *from = &search->running[start * search->processors + processor];
    return (struct sums){to->weight - from->weight, to->moment - from->moment};
}

/* The nights from @start to @end, parted before night number @at. */
struct split {
    size_t start, at, end;
};

/* The sum of the processors' steps, each by its weight. One that ran on one side only has none. */
static struct sums steps_at(const struct step_search *search, struct split split)
{
    struct sums steps = {0};
    for (size_t p = 0; p < search->processors; p++) {
        struct sums before = sums_of(search, p, split.start, split.at),
                    after = sums_of(search, p, split.at, split.end);
        if (before.weight > 0 && after.weight > 0) {
            double all = before.weight + after.weight;
            steps.weight += before.weight * after.weight / all;
            steps.moment += (after.moment * before.weight - before.moment * after.weight) / all;
        }
    }
    return steps;
}

static double clip(double votes)
{
    return fmax(-1, fmin(votes, 1));
}

/* How many of the nights @after the split, or else before it, lie nearer to a level that is @step
 * away than to that of the other side. Of several processors each has one vote. */
static double count_votes(const struct step_search *search, struct split split, bool after,
                          double step)
{
    size_t first = after ? split.at : split.start, end = after ? split.end : split.at;
    double all = 0;
    for (size_t p = 0; p < search->processors; p++) {
        struct sums other = after ? sums_of(search, p, split.start, split.at)
                                  : sums_of(search, p, split.at, split.end);
        double votes = 0;
        for (size_t i = first; other.weight > 0 && i < end; i++) {
            const struct night *night = &search->nights[i];
            if (night->processor == p)
                votes += clip((night->value - other.moment / other.weight - step / 2) * step /
                              variance_of(search, night) / whole_vote);
        }
        all += search->processors > 1 ? clip(votes) : votes;
    }
    return all;
}

/* Whether the step at @split is large, and does not rest on outliers. */
static bool holds(const struct step_search *search, struct split split, double threshold)
{
    struct sums steps = steps_at(search, split);
    double step = steps.moment / steps.weight;
    if (!(fabs(step) * sqrt(steps.weight) >= threshold) || fabs(step) < search->min_step)
        return false;
    const struct night *first = &search->nights[split.at];
    double systematic_sd = hypot(first[-1].systematic_sd, first->systematic_sd);
    if (systematic_sd > 0 &&
        fabs(step) < systematic_z * hypot(systematic_sd, 1 / sqrt(steps.weight)))
        return false;
    bool alone = search->processors == 1 && first->marked, blatant = fabs(step) > blatant_step;
    if (search->count - split.at < YOUNG_NIGHTS && !alone && !blatant)
        return false;
    for (int after = 0; after < 2; after++) {
        /* The first nights of all have nothing before them to show that they are no outliers. */
        bool is_founded = after || split.start || has_rare_mark(search, split.at),
             at_end = after || (!split.start && is_founded) || search->processors > 1;
        double needed = alone && is_founded && (blatant || (after && first->trusted)) ? votes_alone
                        : at_end                                                      ? votes_at_end
                                 : votes_between;
        if (count_votes(search, split, after, after ? step : -step) < needed)
            return false;
    }
    return true;
}

static double fit_of(const struct step_search *search, struct split split)
{
    struct sums steps = steps_at(search, split);
    return steps.weight > 0 ? steps.moment * steps.moment / steps.weight : 0;
}

/* The best place from @split.at on; 0 if there is none. */
static size_t best_split(const struct step_search *search, struct split split)
{
    size_t best = 0;
    double highest = -1;
    for (split.at = MAX(split.at, split.start + 1); split.at < split.end; split.at++) {
        double score = fit_of(search, split) + near_fit * search->nights[split.at].marked;
        if (score > highest) {
            highest = score;
            best = split.at;
        }
    }
    return best;
}

/* The part of the chance of a false alarm that goes to a change on that @night. Most goes to its
 * third night: a younger change can wait for that, and an older one has had nights to grow clear.
 */
static double share_of(const struct step_search *search, size_t night)
{
    size_t age = search->count - night;
    if (age >= YOUNG_NIGHTS)
        return fmax(pow(YOUNG_NIGHTS / (double)age, age_power), least_share);
    return search->nights[night].marked && search->nights[night].trusted ? trusted_share
                                                                         : young_share;
}

static bool holds_by_age(const struct step_search *search, struct split split, double df,
                         double alpha)
{
    return holds(search, split, numeric_t(df, alpha * share_of(search, split.at)));
}

/* Later nights can move a change point, or show that it was none. */
static void revise(struct levels *levels, const struct step_search *search, double alpha)
{
    for (size_t i = 1; i < levels->count;) {
        struct level *before = &levels->items[i - 1], *after = &levels->items[i];
        struct split split = {before->start, 0, after->end};
        split.at = best_split(search, split);
        /* An extreme latest night draws the best place to itself, and must not take a change away.
         */
        if (search->count - split.at < YOUNG_NIGHTS &&
            !holds_by_age(search, split, levels->df, alpha))
            split.at = after->start;
        before->end = after->start = split.at;
        if (holds_by_age(search, split, levels->df, alpha)) {
            i++;
            continue;
        }
        before->end = after->end;
        memmove(after, after + 1, (--levels->count - i) * sizeof(*after));
        i -= i > 1;
    }
}

static void describe_level(struct level *level, const struct level *before,
                           const struct step_search *search)
{
    struct sums all = {0};
    for (size_t p = 0; p < search->processors; p++) {
        all.weight += sums_of(search, p, level->start, level->end).weight;
        all.moment += sums_of(search, p, level->start, level->end).moment;
    }
    level->value = all.moment / all.weight;
    level->error = 1 / sqrt(all.weight);
    for (size_t i = level->start; i < level->end; i++)
        level->systematic_sd = fmax(level->systematic_sd, search->nights[i].systematic_sd);
    level->earliest = level->latest = level->start;
    if (!before)
        return;
    struct split split = {before->start, level->start, level->end};
    struct sums steps = steps_at(search, split);
    if (search->processors > 1 && steps.weight > 0) {
        level->value = before->value + steps.moment / steps.weight;
        level->error = 1 / sqrt(steps.weight);
    }
    double least = fit_of(search, split) - near_fit;
    for (split.at = split.start + 1; split.at < split.end; split.at++)
        if (fit_of(search, split) >= least) {
            level->earliest = MIN(level->earliest, split.at);
            level->latest = MAX(level->latest, split.at);
        }
}

static void add_up(struct step_search *search)
{
    size_t width = search->processors;
    for (size_t i = 0; i < search->count; i++) {
        const struct night *night = &search->nights[i];
        struct sums *row = memcpy(search->running + (i + 1) * width, search->running + i * width,
                                  width * sizeof(*row));
        row[night->processor].weight += 1 / variance_of(search, night);
        row[night->processor].moment += night->value / variance_of(search, night);
    }
}

struct levels changes_find(const struct night *nights, size_t count, double alpha, double min_step)
{
    AUTO_FREE struct night *copy = xcalloc(count, sizeof(*copy));
    struct step_search search = {copy, count, 1, .min_step = min_step};
    for (size_t i = 0; i < count; i++) {
        copy[i] = nights[i];
        search.processors = MAX(search.processors, nights[i].processor + 1);
    }
    AUTO_FREE struct sums *running = search.running =
        xcalloc((count + 1) * search.processors, sizeof(*running));
    double spread = find_spread(&search);
    search.spread = fmax(spread, prior_spread);
    for (size_t processor = 0; processor < search.processors; processor++)
        discount_outliers(&search, processor);
    add_up(&search);
    /* Successive differences are worth about two thirds of their number. */
    struct levels levels = {
        .spread = spread, .df = 2 * PRIOR_NIGHTS + 2 * (double)(count + 1 - search.processors) / 3};
    double threshold = numeric_t(levels.df, alpha);
    for (size_t end = 1; end <= count; end++) {
        struct level *last =
            levels.count ? &levels.items[levels.count - 1] : ARRAY_PUSH(levels.items, levels.count);
        struct split split = {last->start, end > LOOK_BACK ? end - LOOK_BACK : 0, end};
        split.at = best_split(&search, split);
        last->end = split.at && holds(&search, split, threshold) ? split.at : end;
        if (last->end < end)
            *ARRAY_PUSH(levels.items, levels.count) = (struct level){.start = split.at, .end = end};
    }
    revise(&levels, &search, alpha);
    for (size_t i = 0; i < levels.count; i++)
        describe_level(&levels.items[i], i ? &levels.items[i - 1] : NULL, &search);
    return levels;
}

void levels_release(struct levels *levels)
{
    free(levels->items);
}
