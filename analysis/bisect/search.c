#include "analysis/bisect/search.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

enum { LEVELS = 32, SCATTERS = 3 };

/* Commits on one side of the change differ a little, as do studies. How much is not known. */
static const struct {
    double sd, chance;
} scatters[SCATTERS] = {{0.001, 0.6}, {0.0025, 0.3}, {0.006, 0.1}};
/* Beyond this step the scatters and the reach grow with it. */
static const double usual_step = 0.03;
static const double outlier_chance = 0.02, outlier_reach = 0.06;

/* The log of one measurement's likelihood, by scatter, side of the change and that side's level. */
struct likelihoods {
    double logs[SCATTERS][2][LEVELS];
};

/* What lasts at a commit does not average out over its @studies. */
static void find_likelihoods(struct likelihoods *likelihoods, const struct measurement *measurement,
                             double studies, const double *ends)
{
    double step = ends[1] - ends[0], scale = fmax(1, fabs(step) / usual_step);
    for (size_t s = 0; s < SCATTERS; s++) {
        double sd = hypot(measurement->error, sqrt(studies) * hypot(scale * scatters[s].sd,
                                                                    measurement->systematic_sd));
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < LEVELS; i++) {
                double level = ends[side] + step * (((double)i + 0.5) / LEVELS - 0.5),
                       z = (measurement->value - level) / sd;
                likelihoods->logs[s][side][i] =
                    log((1 - outlier_chance) * exp(-z * z / 2) / (sd * sqrt(2 * M_PI)) +
                        outlier_chance / (scale * outlier_reach));
            }
    }
}

static double log_of_sum(const double *logs, size_t count)
{
    double most = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, logs[i]);
    for (size_t i = 0; i < count; i++)
        sum += exp(logs[i] - most);
    return most + log(sum);
}

/* Of all measurements, given on which side each lies, over all levels and scatters. */
static double log_likelihood(const struct likelihoods *fits, const bool *is_bad, size_t count)
{
    double by_scatter[SCATTERS];
    for (size_t s = 0; s < SCATTERS; s++) {
        double sums[2][LEVELS] = {0};
        for (size_t m = 0; m < count; m++)
            for (size_t i = 0; i < LEVELS; i++)
                sums[is_bad[m]][i] += fits[m].logs[s][is_bad[m]][i];
        by_scatter[s] =
            log(scatters[s].chance) + log_of_sum(sums[0], LEVELS) + log_of_sum(sums[1], LEVELS);
    }
    return log_of_sum(by_scatter, SCATTERS);
}

/* Sets the @chances of all @commits that they brought the change, which is sought up to the commit
 * @last. The level before the change lies near @good, and that after it near @bad. */
static void belief_find(double *chances, const struct commits *commits, size_t last,
                        const struct measurement *measurements, size_t count, double good,
                        double bad)
{
    AUTO_FREE struct likelihoods *fits = xcalloc(count, sizeof(*fits));
    AUTO_FREE bool *is_bad = xcalloc(count, sizeof(*is_bad));
    for (size_t m = 0; m < count; m++) {
        double studies = 0;
        for (size_t i = 0; i < count; i++)
            studies += measurements[i].commit == measurements[m].commit;
        if (!isnan(measurements[m].value) && commits_hold(commits, last, measurements[m].commit))
            find_likelihoods(&fits[m], &measurements[m], studies, (const double[]){good, bad});
    }
    /* Neighbours mostly say the same of every measurement. */
    double previous = NAN;
    for (size_t c = 0; c < commits->count; c++) {
        chances[c] = -INFINITY;
        if (!commits->items[c].subject || !commits_hold(commits, last, c))
            continue;
        bool same = !isnan(previous);
        for (size_t m = 0; m < count; m++) {
            bool holds = commits_hold(commits, measurements[m].commit, c);
            same &= holds == is_bad[m];
            is_bad[m] = holds;
        }
        chances[c] = previous = same ? previous : log_likelihood(fits, is_bad, count);
    }
    double all = log_of_sum(chances, commits->count);
    for (size_t c = 0; c < commits->count; c++)
        chances[c] = exp(chances[c] - all);
}

/* The chance that @commit has the change. */
static double belief_is_bad(const double *chances, const struct commits *commits, size_t commit)
{
    double chance = 0;
    for (size_t c = 0; c <= commit; c++)
        if (commits_hold(commits, commit, c))
            chance += chances[c];
    return chance;
}

static int by_chance(const void *left, const void *right, void *chances)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const double *of = *(const double **)chances;
    return of[a] != of[b] ? COMPARE(of[b], of[a]) : COMPARE(a, b);
}

struct candidates belief_candidates(const double *chances, const struct commits *commits)
{
    struct candidates ranked = {0};
    for (size_t c = 0; c < commits->count; c++)
        if (chances[c] > 0)
            *ARRAY_PUSH(ranked.items, ranked.count) = c;
    if (ranked.count)
        qsort_r(ranked.items, ranked.count, sizeof(size_t), by_chance, &chances);
    size_t kept = 0;
    for (double held = 0, last = 0; kept < ranked.count; kept++) {
        double chance = chances[ranked.items[kept]];
        if (held >= CANDIDATES_HOLD && chance < last)
            break;
        held += last = chance;
    }
    ranked.count = kept;
    return ranked;
}

void candidates_release(struct candidates *candidates)
{
    free(candidates->items);
}

const char *const search_state_names[] = {"ends",       "narrowing",    "confirming",
                                          "found",      "several",      "no-step",
                                          "ends-alike", "ends-unclear", "end-unusable"};

enum { MIN_STUDIES_EACH = 2, MAX_STUDIES_EACH = 5, MAX_STUDIES = 60 };
/* For the studies of each end, until they show a step by which to go. */
static const double end_precisions_pct[] = {1.5, 0.5, 0.25};
/* The half-width that tells the sides of a step apart at the least cost, as a part of the step. */
static const double precision_share = 0.4, finest_pct = 0.2, coarsest_pct = 1.5;
/* What no number of studies removes from a commit's level. */
static const double lasting_sd = 0.001;
static const double differs_z = 3, hint_z = 1.5, outlier_z = 3.5, negligible = 0.005;
/* A level of its own lies at least this far from an end, and this part of the way between them. */
static const double own_level_step = 0.0075, own_level_share = 0.25;
/* Most commits show their side in a first study that is this much rougher. */
static const double first_look = 1.4;
static const double sure = 0.99;

/* All measurements of one commit. */
struct commit_studies {
    size_t count;
    bool skipped;
    bool disagree; /* there are two, and one may be an outlier */
    struct estimate level;
};

static struct commit_studies studies_of(const struct search *search, size_t commit)
{
    struct commit_studies all = {.level = NO_ESTIMATE};
    AUTO(numbers) values = {0};
    AUTO(numbers) errors = {0};
    double systematic_sd = 0;
    for (const struct measurement *at = search->measurements;
         at && at < search->measurements + search->count; at++) {
        all.skipped |= at->commit == commit && isnan(at->value);
        if (at->commit == commit && !isnan(at->value)) {
            systematic_sd = fmax(systematic_sd, at->systematic_sd);
            numbers_add(&values, at->value);
            numbers_add(&errors, hypot(at->error, lasting_sd));
        }
    }
    all.count = values.count;
    if (!all.count)
        return all;
    all.disagree = all.count == 2 && fabs(values.items[0] - values.items[1]) >
                                         outlier_z * hypot(errors.items[0], errors.items[1]);
    double median = numeric_median(values.items, values.count), weight = 0, moment = 0;
    for (size_t i = 0; i < all.count; i++) {
        /* An outlier gets the error that its distance shows. */
        double distance = fabs(values.items[i] - median),
               error = all.count > 2 && distance > outlier_z * errors.items[i] ? distance
                                                                               : errors.items[i];
        weight += 1 / (error * error);
        moment += values.items[i] / (error * error);
    }
    all.level = (struct estimate){.value = moment / weight,
                                  .error = hypot(1 / sqrt(weight), lasting_sd),
                                  .df = INFINITY,
                                  .systematic_sd = systematic_sd};
    return all;
}

struct estimate search_level(const struct search *search, size_t commit)
{
    return studies_of(search, commit).level;
}

bool search_rose(const struct search *search)
{
    return search_level(search, search->last).value > search_level(search, GOOD_END).value;
}

static struct estimate minus(const struct estimate *a, const struct estimate *b)
{
    return (struct estimate){.value = a->value - b->value,
                             .error = hypot(a->error, b->error),
                             .df = INFINITY,
                             .systematic_sd = hypot(a->systematic_sd, b->systematic_sd)};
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

static bool needs_studies(const struct commit_studies *own, size_t least)
{
    return !own->skipped && (own->count < least || own->disagree);
}

/* Returns whether they are known to differ. */
static bool compare_ends(struct search *search)
{
    size_t last = search->commits->count - 1;
    struct commit_studies good = studies_of(search, GOOD_END), bad = studies_of(search, last);
    if ((good.skipped && good.count < MIN_STUDIES_EACH) ||
        (bad.skipped && bad.count < MIN_STUDIES_EACH)) {
        search->state = SEARCH_END_UNUSABLE;
        return false;
    }
    search->ends = minus(&bad.level, &good.level);
    bool shows = differs(&search->ends),
         alike = fabs(search->ends.value) + 2 * estimate_whole_error(&search->ends) < negligible;
    bool hints =
        fabs(search->ends.value) > fmax(negligible, hint_z * estimate_whole_error(&search->ends));
    size_t least = shows || alike || estimate_is_stuck(&search->ends) ? MIN_STUDIES_EACH
                   : hints                                            ? MAX_STUDIES_EACH
                           : COUNT_OF(end_precisions_pct);
    bool more_good = needs_studies(&good, least), more_bad = needs_studies(&bad, least);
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
    AUTO_FREE size_t *counts = xcalloc(commits->count, sizeof(*counts));
    size_t studies = 0;
    for (size_t m = 0; m < search->count; m++) {
        counts[search->measurements[m].commit]++;
        studies += isnan(search->measurements[m].value) ? 0 : 1;
    }
    double most = 0;
    for (size_t c = 0; studies < MAX_STUDIES && c < commits->count; c++) {
        double bad = belief_is_bad(search->chances, commits, c), uncertainty = bad * (1 - bad),
               worth = uncertainty * chance_to_build(search, c) / sqrt(1 + (double)counts[c]);
        if (counts[c] < MAX_STUDIES_EACH && commits_hold(commits, search->last, c) &&
            uncertainty > (1 - sure) / 4 && worth > most) {
            most = worth;
            search->next = c;
        }
    }
    want(search, SEARCH_NARROWING, search->next);
    search->precision_pct *= counts[search->next] ? 1 : first_look;
    return most > 0;
}

/* The first two of an end are why the search began, so they cannot also be why it ends. */
static size_t studies_to_confirm(const struct search *search, size_t commit)
{
    bool is_end = commit == GOOD_END || commit == search->commits->count - 1;
    return is_end ? MIN_STUDIES_EACH + 1 : MIN_STUDIES_EACH;
}

/* The belief takes for granted that there is one step. So the commit must also show it, by itself
 * and against each of its parents. */
static void confirm(struct search *search)
{
    const struct commit *best = &search->commits->items[search->best];
    struct commit_studies own = studies_of(search, search->best), nearest = {0};
    double direction = search_rose(search) ? 1 : -1;
    search->step = NO_ESTIMATE;
    if (needs_studies(&own, studies_to_confirm(search, search->best))) {
        want(search, SEARCH_CONFIRMING, search->best);
        return;
    }
    for (size_t i = 0; i < best->parent_count; i++) {
        size_t parent = best->parents[i];
        struct commit_studies other = studies_of(search, parent);
        if (needs_studies(&other, studies_to_confirm(search, parent))) {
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
        nearest = studies_of(search, search->parent = GOOD_END);
    search->step = minus(&own.level, &nearest.level);
    /* What cannot be built is known by its children alone. */
    if (!own.count || (differs(&search->step) && direction * search->step.value > 0))
        search->state = SEARCH_FOUND;
    else if (needs_studies(&own, MIN(nearest.count + 1, MAX_STUDIES_EACH)))
        want(search, SEARCH_CONFIRMING, search->best);
    else if (needs_studies(&nearest, MAX_STUDIES_EACH))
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
                    difference = minus(&own, &theirs);
    return fabs(difference.value) >
           fmax(outlier_z * estimate_whole_error(&difference),
                fmax(own_level_step, own_level_share * fabs(search->ends.value)));
}

/* The first measured commit whose level no single step among the candidates explains, or 0. */
static size_t find_unexplained(const struct search *search)
{
    for (size_t c = 1; c < search->last; c++) {
        if (!commits_hold(search->commits, search->last, c) || !studies_of(search, c).count)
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
    struct estimate rest = minus(&search->ends, &search->step);
    struct commit_studies last = studies_of(search, search->commits->count - 1);
    return search->state == SEARCH_FOUND && !search_is_partial(search) &&
           fabs(rest.value) > fmax(own_level_step, hint_z * estimate_whole_error(&rest)) &&
           needs_studies(&last, MAX_STUDIES_EACH);
}

static void advance(struct search *search)
{
    if (!compare_ends(search))
        return;
    for (seek_step(search); search_is_over(search); seek_step(search)) {
        size_t unexplained = find_unexplained(search);
        struct commit_studies own = studies_of(search, unexplained);
        if (unexplained && needs_studies(&own, MIN_STUDIES_EACH))
            want(search, SEARCH_CONFIRMING, unexplained);
        if (may_be_partial(search))
            want(search, SEARCH_CONFIRMING, search->last);
        if (!unexplained || !search_is_over(search) || search->state == SEARCH_FOUND ||
            !search->commits->items[unexplained].subject ||
            !lie_apart(search, unexplained, GOOD_END))
            return;
        search->last = unexplained;
    }
}

struct search search_start(const struct commits *commits)
{
    struct search search = {commits, .last = commits->count - 1,
                            .chances = xcalloc(commits->count, sizeof(double)),
                            .step = NO_ESTIMATE};
    advance(&search);
    return search;
}

void search_add(struct search *search, struct measurement measurement)
{
    *ARRAY_PUSH(search->measurements, search->count) = measurement;
    advance(search);
}

struct candidates search_candidates(const struct search *search)
{
    return search->state == SEARCH_FOUND || search->state == SEARCH_SEVERAL
               ? belief_candidates(search->chances, search->commits)
               : (struct candidates){0};
}

void search_neighbours(const struct search *search, size_t *before, size_t *after)
{
    AUTO(candidates) candidates = search_candidates(search);
    *before = GOOD_END;
    *after = search->last;
    for (size_t m = 0; m < search->count; m++) {
        size_t commit = search->measurements[m].commit, held = 0;
        for (size_t i = 0; i < candidates.count; i++)
            held += commits_hold(search->commits, commit, candidates.items[i]);
        if (isnan(search->measurements[m].value) || !candidates.count)
            continue;
        if (!held && commit >= *before &&
            commits_hold(search->commits, candidates.items[0], commit))
            *before = commit;
        if (held == candidates.count && commit <= *after)
            *after = commit;
    }
}

bool search_is_partial(const struct search *search)
{
    struct estimate rest = minus(&search->ends, &search->step);
    if (search->state != SEARCH_FOUND && search->state != SEARCH_SEVERAL)
        return false;
    return search->last < search->commits->count - 1 || find_unexplained(search) ||
           (search->state == SEARCH_FOUND && differs(&rest) && fabs(rest.value) > negligible);
}

void search_release(struct search *search)
{
    free(search->measurements);
    free(search->chances);
}
