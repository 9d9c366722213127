#include "analysis/bisect/search.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

const char *const search_state_names[] = {"ends",       "narrowing",    "confirming",
                                          "found",      "several",      "no-step",
                                          "ends-alike", "ends-unclear", "end-unusable"};

enum { LEAST_SITTINGS = 2, MOST_SITTINGS = 5, MOST_STUDIES = 60 };
/* For the sittings of each end, until they show a step by which to go. */
static const double end_precisions_pct[] = {1.5, 0.5, 0.25};
/* The half-width that tells the sides of a step apart at the least cost, as a part of the step. */
static const double precision_share = 0.4, finest_pct = 0.2, coarsest_pct = 1.5;
/* What no number of sittings removes from a commit's level. */
static const double lasting_sd = 0.001;
static const double differs_z = 3, hint_z = 1.5, wild_z = 3.5, negligible = 0.005;
/* A level of its own lies at least this far from an end, and this part of the way between them. */
static const double stray_step = 0.0075, stray_share = 0.25;
/* Most commits show their side in a first study that is this much rougher. */
static const double first_look = 1.4;
static const double sure = 0.99;

/* All measurements of one commit. */
struct sittings {
    size_t count;
    bool skipped;
    bool disagree; /* there are two, and one may be wild */
    struct estimate level;
};

static struct sittings sittings_of(const struct search *search, size_t commit)
{
    struct sittings all = {.level = NO_ESTIMATE};
    AUTO(numbers) values = {0};
    AUTO(numbers) errors = {0};
    double luck = 0;
    for (const struct measurement *at = search->measurements;
         at && at < search->measurements + search->count; at++) {
        all.skipped |= at->commit == commit && isnan(at->value);
        if (at->commit == commit && !isnan(at->value)) {
            luck = fmax(luck, at->luck);
            numbers_add(&values, at->value);
            numbers_add(&errors, hypot(at->error, lasting_sd));
        }
    }
    all.count = values.count;
    if (!all.count)
        return all;
    all.disagree = all.count == 2 && fabs(values.items[0] - values.items[1]) >
                                         wild_z * hypot(errors.items[0], errors.items[1]);
    double median = numeric_median(values.items, values.count), weight = 0, moment = 0;
    for (size_t i = 0; i < all.count; i++) {
        /* One that is wild gets the error that its distance shows. */
        double distance = fabs(values.items[i] - median),
               error = all.count > 2 && distance > wild_z * errors.items[i] ? distance
                                                                            : errors.items[i];
        weight += 1 / (error * error);
        moment += values.items[i] / (error * error);
    }
    all.level = (struct estimate){.value = moment / weight,
                                  .error = hypot(1 / sqrt(weight), lasting_sd),
                                  .df = INFINITY,
                                  .luck = luck};
    return all;
}

struct estimate search_level(const struct search *search, size_t commit)
{
    return sittings_of(search, commit).level;
}

bool search_rose(const struct search *search)
{
    return search_level(search, search->last).value > search_level(search, GOOD_END).value;
}

static struct estimate less(const struct estimate *a, const struct estimate *b)
{
    return (struct estimate){.value = a->value - b->value,
                             .error = hypot(a->error, b->error),
                             .df = INFINITY,
                             .luck = hypot(a->luck, b->luck)};
}

static bool differs(const struct estimate *difference)
{
    return fabs(difference->value) > differs_z * estimate_whole_error(difference);
}

/* By all studies that the belief puts on one side or the other, or else by the ends. */
static double step_size(const struct search *search)
{
    double weights[2] = {0}, moments[2] = {0};
    for (size_t m = 0; search->best && m < search->count; m++) {
        const struct measurement *at = &search->measurements[m];
        size_t side = belief_is_bad(search->chances, search->commits, at->commit) > 0.5;
        if (isnan(at->value) || !commits_hold(search->commits, search->last, at->commit))
            continue;
        weights[side] += 1 / pow(hypot(at->error, lasting_sd), 2);
        moments[side] += at->value / pow(hypot(at->error, lasting_sd), 2);
    }
    return fabs(search->best ? moments[1] / weights[1] - moments[0] / weights[0]
                             : search->ends.value);
}

static void want(struct search *search, enum search_state state, size_t commit)
{
    search->state = state;
    search->next = commit;
    search->precision_pct =
        fmax(finest_pct, fmin(precision_share * 100 * step_size(search), coarsest_pct));
}

static bool lacks_sittings(const struct sittings *sittings, size_t least)
{
    return !sittings->skipped && (sittings->count < least || sittings->disagree);
}

/* Returns whether they are known to differ. */
static bool compare_ends(struct search *search)
{
    size_t last = search->commits->count - 1;
    struct sittings good = sittings_of(search, GOOD_END), bad = sittings_of(search, last);
    if ((good.skipped && good.count < LEAST_SITTINGS) ||
        (bad.skipped && bad.count < LEAST_SITTINGS)) {
        search->state = SEARCH_END_UNUSABLE;
        return false;
    }
    search->ends = less(&bad.level, &good.level);
    bool shows = differs(&search->ends),
         alike = fabs(search->ends.value) + 2 * estimate_whole_error(&search->ends) < negligible;
    bool hints =
        fabs(search->ends.value) > fmax(negligible, hint_z * estimate_whole_error(&search->ends));
    size_t least = shows || alike || estimate_is_stuck(&search->ends) ? LEAST_SITTINGS
                   : hints                                            ? MOST_SITTINGS
                           : COUNT_OF(end_precisions_pct);
    bool more_good = lacks_sittings(&good, least), more_bad = lacks_sittings(&bad, least);
    if (!more_good && !more_bad) {
        search->state = alike ? SEARCH_ENDS_ALIKE : SEARCH_ENDS_UNCLEAR;
        return shows;
    }
    bool of_good = more_good && (!more_bad || good.count <= bad.count);
    want(search, SEARCH_ENDS, of_good ? GOOD_END : last);
    if (!shows && !hints)
        search->precision_pct =
            end_precisions_pct[MIN((of_good ? good : bad).count, COUNT_OF(end_precisions_pct) - 1)];
    return false;
}

/* A commit that does not build tends to have neighbours that do not. */
static double chance_to_build(const struct search *search, size_t commit)
{
    double nearest = INFINITY;
    for (size_t m = 0; m < search->count; m++)
        if (isnan(search->measurements[m].value))
            nearest = fmin(nearest, fabs((double)commit - (double)search->measurements[m].commit));
    return isinf(nearest) ? 1 : nearest / (nearest + 3);
}

/* A measurement tells most where its outcome is least certain, and less each time that it is
 * repeated. Returns whether any is worth making. */
static bool narrow(struct search *search)
{
    const struct commits *commits = search->commits;
    AUTO_FREE size_t *sittings = xcalloc(commits->count, sizeof(*sittings));
    size_t studies = 0;
    for (size_t m = 0; m < search->count; m++) {
        sittings[search->measurements[m].commit]++;
        studies += isnan(search->measurements[m].value) ? 0 : 1;
    }
    double most = 0;
    for (size_t c = 0; studies < MOST_STUDIES && c < commits->count; c++) {
        double bad = belief_is_bad(search->chances, commits, c), caveat = bad * (1 - bad),
               worth = caveat * chance_to_build(search, c) / sqrt(1 + (double)sittings[c]);
        if (sittings[c] < MOST_SITTINGS && commits_hold(commits, search->last, c) &&
            caveat > (1 - sure) / 4 && worth > most) {
            most = worth;
            search->next = c;
        }
    }
    want(search, SEARCH_NARROWING, search->next);
    search->precision_pct *= sittings[search->next] ? 1 : first_look;
    return most > 0;
}

/* The first two of an end are why the search began, so they cannot also be why it ends. */
static size_t sittings_to_confirm(const struct search *search, size_t commit)
{
    bool is_end = commit == GOOD_END || commit == search->commits->count - 1;
    return is_end ? LEAST_SITTINGS + 1 : LEAST_SITTINGS;
}

/* The belief takes for granted that there is one step. So the commit must also show it, by itself
 * and against each of its parents. */
static void confirm(struct search *search)
{
    const struct numbers *parents = &search->commits->items[search->best].parents;
    struct sittings own = sittings_of(search, search->best), nearest = {0};
    double direction = search_rose(search) ? 1 : -1;
    search->step = NO_ESTIMATE;
    if (lacks_sittings(&own, sittings_to_confirm(search, search->best))) {
        want(search, SEARCH_CONFIRMING, search->best);
        return;
    }
    for (size_t i = 0; i < parents->count; i++) {
        size_t parent = (size_t)parents->items[i];
        struct sittings other = sittings_of(search, parent);
        if (lacks_sittings(&other, sittings_to_confirm(search, parent))) {
            want(search, SEARCH_CONFIRMING, parent);
            return;
        }
        if (other.count &&
            (!nearest.count || direction * (other.level.value - nearest.level.value) > 0)) {
            nearest = other;
            search->parent = parent;
        }
    }
    if (!nearest.count)
        nearest = sittings_of(search, search->parent = GOOD_END);
    search->step = less(&own.level, &nearest.level);
    /* What cannot be built is known by its children alone. */
    if (!own.count || (differs(&search->step) && direction * search->step.value > 0))
        search->state = SEARCH_FOUND;
    else if (lacks_sittings(&own, MIN(nearest.count + 1, MOST_SITTINGS)))
        want(search, SEARCH_CONFIRMING, search->best);
    else if (lacks_sittings(&nearest, MOST_SITTINGS))
        want(search, SEARCH_CONFIRMING, search->parent);
    else
        search->state = SEARCH_NO_STEP;
}

static void seek_step(struct search *search)
{
    const struct commits *commits = search->commits;
    belief_find(search->chances, commits, search->last, search->measurements, search->count,
                search_level(search, GOOD_END).value, search_level(search, search->last).value);
    search->best = numbers_largest(&(struct numbers){search->chances, commits->count});
    double chance = search->chances[search->best];
    if (chance < sure && narrow(search))
        return;
    if (chance >= CANDIDATES_HOLD)
        confirm(search);
    else
        search->state = SEARCH_SEVERAL;
}

/* Whether the levels of two commits lie further apart than commits usually scatter. */
static bool lie_apart(const struct search *search, size_t commit, size_t other)
{
    struct estimate own = search_level(search, commit), theirs = search_level(search, other),
                    difference = less(&own, &theirs);
    return fabs(difference.value) > fmax(wild_z * estimate_whole_error(&difference),
                                         fmax(stray_step, stray_share * fabs(search->ends.value)));
}

/* The first measured commit whose level no single step among the candidates explains, or 0. */
static size_t find_stray(const struct search *search)
{
    for (size_t c = 1; c < search->last; c++) {
        if (!commits_hold(search->commits, search->last, c) || !sittings_of(search, c).count)
            continue;
        double bad = belief_is_bad(search->chances, search->commits, c);
        if ((bad > CANDIDATES_HOLD || lie_apart(search, c, GOOD_END)) &&
            (bad < 1 - CANDIDATES_HOLD || lie_apart(search, c, search->last)))
            return c;
    }
    return 0;
}

/* The ends hint at more than the step that was found, and the last commit can settle that. */
static bool may_be_partial(const struct search *search)
{
    struct estimate rest = less(&search->ends, &search->step);
    struct sittings last = sittings_of(search, search->commits->count - 1);
    return search->state == SEARCH_FOUND && !search_is_partial(search) &&
           fabs(rest.value) > fmax(stray_step, hint_z * estimate_whole_error(&rest)) &&
           lacks_sittings(&last, MOST_SITTINGS);
}

static void think(struct search *search)
{
    if (!compare_ends(search))
        return;
    for (seek_step(search); search_is_over(search); seek_step(search)) {
        size_t stray = find_stray(search);
        struct sittings own = sittings_of(search, stray);
        if (stray && lacks_sittings(&own, LEAST_SITTINGS))
            want(search, SEARCH_CONFIRMING, stray);
        if (may_be_partial(search))
            want(search, SEARCH_CONFIRMING, search->last);
        if (!stray || !search_is_over(search) || search->state == SEARCH_FOUND ||
            !search->commits->items[stray].subject || !lie_apart(search, stray, GOOD_END))
            return;
        search->last = stray;
    }
}

struct search search_start(const struct commits *commits)
{
    struct search search = {commits, .last = commits->count - 1,
                            .chances = xcalloc(commits->count, sizeof(double)),
                            .step = NO_ESTIMATE};
    think(&search);
    return search;
}

void search_add(struct search *search, struct measurement measurement)
{
    *ARRAY_PUSH(search->measurements, search->count) = measurement;
    think(search);
}

struct numbers search_candidates(const struct search *search)
{
    return search->state == SEARCH_FOUND || search->state == SEARCH_SEVERAL
               ? belief_candidates(search->chances, search->commits)
               : (struct numbers){0};
}

void search_neighbours(const struct search *search, size_t *before, size_t *after)
{
    AUTO(numbers) candidates = search_candidates(search);
    *before = GOOD_END;
    *after = search->last;
    for (size_t m = 0; m < search->count; m++) {
        size_t commit = search->measurements[m].commit, held = 0;
        for (size_t i = 0; i < candidates.count; i++)
            held += commits_hold(search->commits, commit, (size_t)candidates.items[i]);
        if (isnan(search->measurements[m].value) || !candidates.count)
            continue;
        if (!held && commit >= *before &&
            commits_hold(search->commits, (size_t)candidates.items[0], commit))
            *before = commit;
        if (held == candidates.count && commit <= *after)
            *after = commit;
    }
}

bool search_is_partial(const struct search *search)
{
    struct estimate rest = less(&search->ends, &search->step);
    if (search->state != SEARCH_FOUND && search->state != SEARCH_SEVERAL)
        return false;
    return search->last < search->commits->count - 1 || find_stray(search) ||
           (search->state == SEARCH_FOUND && differs(&rest) && fabs(rest.value) > negligible);
}

void search_release(struct search *search)
{
    free(search->measurements);
    free(search->chances);
}
