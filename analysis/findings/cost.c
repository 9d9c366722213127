#include "analysis/findings/cost.h"

#include <math.h>
#include <stdlib.h>

const char *const cause_names[] = {"unclear", "prologue", "register", "no_more_work"};

/* Rarer functions have too few samples for an interval, and would only widen the others'. */
static const double min_tested_share = 0.005;
/* A push, a move and a pop, and now and then a stack adjustment on the way in and out. */
static const double max_prologue_instructions = 5;
static const double min_extra_share = 0.001;
/* A prologue cannot matter to a call this long. */
static const double long_call_instructions = 500;

static bool is_tested(const struct profile *profile, const struct profile_function *function,
                      size_t side)
{
    double own = numbers_sum(&function_on(function, 0)->samples) +
                 numbers_sum(&function_on(function, side)->samples);
    return own > min_tested_share * (numbers_sum(&profile->sides[0].samples) +
                                     numbers_sum(&profile->sides[side].samples));
}

static enum cause cause_of(const struct function_cost *entry)
{
    const struct function_side *before = entry->before, *after = entry->after;
    bool had_register = before->frame == FRAME_REUSED && after->frame == FRAME_PRESENT;
    bool gained_frame = before->frame == FRAME_NEEDLESS && after->frame == FRAME_PRESENT;
    if (isnan(entry->extra_instructions) || !before->instructions || !after->instructions)
        return gained_frame ? CAUSE_PROLOGUE : CAUSE_UNCLEAR;
    double calls = fmax((double)after->calls, 1);
    bool long_calls = (double)before->instructions > long_call_instructions * calls;
    /* A spilled value can be an operand in memory, which costs no instruction of its own. */
    double extra =
        fmax(entry->extra_instructions, (double)after->accesses - (double)before->accesses);
    bool beyond_prologue = extra > max_prologue_instructions * calls &&
                           extra > min_extra_share * (double)before->instructions;
    if (had_register && beyond_prologue)
        return CAUSE_REGISTER;
    if (entry->extra_instructions <= 0 || (long_calls && !beyond_prologue))
        return CAUSE_NO_MORE_WORK;
    return !beyond_prologue && (had_register || gained_frame) ? CAUSE_PROLOGUE : CAUSE_UNCLEAR;
}

static void test(struct function_cost *entry, const struct numbers *before,
                 const struct numbers *after, double alpha)
{
    AUTO(numbers) shares = {0};
    AUTO(numbers) times = {0};
    for (size_t i = 0; i < before->count; i++) {
        double a = numbers_at(&entry->before->samples, i), all_a = before->items[i];
        double b = numbers_at(&entry->after->samples, i), all_b = numbers_at(after, i);
        if (all_a > 0 && all_b > 0) {
            numbers_add(&shares, 100 * (b / all_b - a / all_a));
            /* One divisor for all pairs: each pair's own would bias the quotient upwards. */
            numbers_add(&times, 100 * (b - a) * (double)before->count / numbers_sum(before));
        }
    }
    entry->share_change = share_mean(&shares, alpha);
    entry->time_change = share_mean(&times, alpha);
    entry->pays = entry->time_change.low_pct > 0 ||
                  (entry->share_change.low_pct > 0 && entry->time_change.change_pct > 0);
}

static int falling(double a, double b, const struct function_cost *left,
                   const struct function_cost *right)
{
    a = isnan(a) ? -INFINITY : a;
    b = isnan(b) ? -INFINITY : b;
    return a != b ? COMPARE(b, a) : COMPARE(left->function, right->function);
}

static int by_time(const void *left, const void *right)
{
    const struct function_cost *a = left, *b = right;
    return falling(a->time_change.change_pct, b->time_change.change_pct, a, b);
}

static int by_instructions(const void *left, const void *right)
{
    const struct function_cost *a = left, *b = right;
    return falling(a->extra_instructions, b->extra_instructions, a, b);
}

struct cost cost_of(const struct profile *profile, size_t side)
{
    const struct profile_side *before = &profile->sides[0], *after = &profile->sides[side];
    double samples = numbers_sum(&before->samples), tested = 0;
    struct cost cost = {
        .kernel_pct = 100 * before->kernel_s / before->cpu_s,
        .instructions_pct =
            profile->uncounted
                ? NAN
                : 100 * ((double)after->instructions / (double)before->instructions - 1)};
    cost.rebuilt_pct =
        100 * (1 - before->kernel_s / before->cpu_s) * (double)before->rebuilt_samples / samples;
    for (size_t i = 0; i < profile->function_count; i++)
        tested += is_tested(profile, &profile->functions[i], side);

    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        struct function_cost entry = {function, function_on(function, 0),
                                      function_on(function, side), .share_change = NO_INTERVAL,
                                      .time_change = NO_INTERVAL};
        entry.share_pct = 100 * numbers_sum(&entry.before->samples) / samples;
        entry.extra_instructions = profile->uncounted ? NAN
                                                      : (double)entry.after->instructions -
                                                            (double)entry.before->instructions;
        entry.cause = cause_of(&entry);
        /* Two tests for each function, by Bonferroni. Only their lower ends are used. */
        if (is_tested(profile, function, side))
            test(&entry, &before->samples, &after->samples, 0.05 / tested);
        else if (!(entry.extra_instructions > 1e-4 * (double)before->instructions))
            continue;
        *ARRAY_PUSH(cost.functions, cost.count) = entry;
    }
    array_sort(cost.functions, cost.count, sizeof(struct function_cost), by_time);
    return cost;
}

struct cost cost_by_instructions(const struct cost *cost)
{
    struct cost counted = *cost;
    counted.functions = NULL;
    counted.count = 0;
    for (size_t i = 0; i < cost->count; i++)
        if (cost->functions[i].extra_instructions > 0)
            *ARRAY_PUSH(counted.functions, counted.count) = cost->functions[i];
    array_sort(counted.functions, counted.count, sizeof(struct function_cost), by_instructions);
    return counted;
}

void cost_release(struct cost *cost)
{
    free(cost->functions);
}
