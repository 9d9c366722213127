#include "harness/pair/same_work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"

enum {
    /* Files with random names are new in each run. */
    MAX_HISTORIES = 4 * MANY_WRITTEN_FILES,
    /* Pairs in a row in which a part differs, although each side repeats its own. A study that
     * ends sooner must do with fewer. */
    STEADY_PAIRS = 6,
    LEAST_STEADY_PAIRS = 3,
    /* Pairs in all in which a part differs that varies on one side alone. */
    ONE_SIDED_PAIRS = 10,
    /* Pairs in which one side always produces more, although the amounts vary. */
    EXCESS_PAIRS = 12,
    /* A first run often differs from the later ones, and that is one change. */
    VARYING_CHANGES = 2,
};

/* Amounts are alike within this share and these bytes. Dates and paths change a file's size, a
 * writer may or may not fill a pipe that nobody reads to its end, and the sides read their own
 * programs. */
static const double alike_share = 0.05;
static const double alike_bytes[PRODUCT_KINDS] = {
    [PRODUCT_OUTPUT] = 64, [PRODUCT_ERRORS] = 64,           [PRODUCT_SERVER_LOG] = 64,
    [PRODUCT_FILE] = 64,   [PRODUCT_BYTES_WRITTEN] = 81920, [PRODUCT_BYTES_READ] = 65536};

/* One part of one product on one side. The counts are of pairs. */
struct part_history {
    double first, last;
    size_t changes;     /* from this side's run before */
    size_t differences; /* from the baseline */
    size_t streak;      /* differences in a row, up to now */
    size_t since;       /* the pair of the first difference */
    long excess;        /* after the first: those above the baseline, less those below */
};

struct product_history {
    enum product_kind kind;
    char *path;
    struct part_history (*sides)[PRODUCT_PARTS];
    size_t second_baseline;
};

static const struct part_history *baseline_of(const struct product_history *history, size_t side)
{
    return history->sides[side < history->second_baseline ? 0 : history->second_baseline];
}

/* The sign of @a less @b, or 0 if they are alike. */
static int compare_part(enum product_kind kind, size_t part, double a, double b)
{
    double slack = part <= PART_FILLED ? alike_bytes[kind] + alike_share * fmax(a, b) : 0;
    return (a - b > slack) - (b - a > slack);
}

static struct product_history *find_history(const struct same_work *work, enum product_kind kind,
                                            const char *path)
{
    for (size_t i = 0; i < work->count; i++)
        if (work->histories[i].kind == kind && text_equal(work->histories[i].path, path))
            return &work->histories[i];
    return NULL;
}

/* Standard output has no digest where it is the very same as in the side's first run. */
static double part_in(const struct product *product, const struct product_history *history,
                      size_t side, size_t part)
{
    return product                           ? numbers_at(&product->parts, part)
           : history->kind == PRODUCT_OUTPUT ? history->sides[side][part].first
                                             : 0;
}

static void add_to_history(struct product_history *history, size_t side,
                           const struct outcome *outcome, size_t pair)
{
    const struct product *product = products_find(&outcome->products, history->kind, history->path);
    for (size_t part = 0; part < PRODUCT_PARTS; part++) {
        struct part_history *own = &history->sides[side][part];
        double value = part_in(product, history, side, part);
        own->changes += pair && compare_part(history->kind, part, value, own->last);
        own->first = pair ? own->first : value;
        own->last = value;
        double baseline = baseline_of(history, side)[part].last;
        int sign = compare_part(history->kind, part, value, baseline);
        own->since = own->differences ? own->since : pair;
        own->differences += sign != 0;
        own->streak = sign ? own->streak + 1 : 0;
        if (pair && part <= PART_LINES &&
            fabs(value - baseline) > alike_share * fmax(value, baseline))
            own->excess += sign;
    }
}

void same_work_add(struct same_work *work, const struct outcome *outcomes, size_t side_count)
{
    for (size_t side = 0; side < side_count; side++) {
        const struct products *products = &outcomes[side].products;
        for (size_t i = 0; i < products->count && work->count < MAX_HISTORIES; i++)
            if (!find_history(work, products->items[i].kind, products->items[i].path))
                *ARRAY_PUSH(work->histories, work->count) = (struct product_history){
                    products->items[i].kind, xstrdup(products->items[i].path),
                    xcalloc(side_count, sizeof(*work->histories->sides)), work->second_baseline};
    }
    for (size_t i = 0; i < work->count; i++)
        for (size_t side = 0; side < side_count; side++)
            add_to_history(&work->histories[i], side, &outcomes[side], work->pairs);
    work->pairs++;
}

/* How often a part has changed on the one of two sides on which it did so less. */
static size_t common_changes(const struct product_history *history, size_t side, size_t part)
{
    return MIN(baseline_of(history, side)[part].changes, history->sides[side][part].changes);
}

/* Output that was steady, differed between the sides, and went back, has not begun to vary. */
static bool has_returned(const struct product_history *history, size_t side, size_t part)
{
    const struct part_history *own = &history->sides[side][part];
    return own->differences && own->since >= VARYING_CHANGES && own->last == own->first &&
           own->changes == VARYING_CHANGES;
}

/* A workload whose standard output has been the same each time must keep to that in every run. */
static bool is_exact(const struct product_history *history, size_t side)
{
    for (size_t part = 0; part < PRODUCT_PARTS; part++)
        if (common_changes(history, side, part) && !has_returned(history, side, part))
            return false;
    return history->kind == PRODUCT_OUTPUT;
}

/* Output that was steady has changed once on each side, and to different values. A clock that ticks
 * gives both sides the same new value. */
static bool has_diverged(const struct product_history *history, size_t side, size_t part)
{
    const struct part_history *own = &history->sides[side][part];
    return history->kind == PRODUCT_OUTPUT && own->streak && own->since >= VARYING_CHANGES &&
           own->changes == 1 && baseline_of(history, side)[part].changes == 1;
}

static bool part_differs(const struct product_history *history, size_t side, size_t part,
                         size_t pairs, bool done)
{
    const struct part_history *own = &history->sides[side][part];
    size_t steady = done ? MAX(LEAST_STEADY_PAIRS, MIN(STEADY_PAIRS, pairs - 1)) : STEADY_PAIRS;
    size_t most_changes = MAX(own->changes, baseline_of(history, side)[part].changes);
    return (done && has_diverged(history, side, part)) ||
           (own->streak >= steady && most_changes < VARYING_CHANGES) ||
           (own->differences >= ONE_SIDED_PAIRS &&
            common_changes(history, side, part) < VARYING_CHANGES) ||
           (pairs >= EXCESS_PAIRS && (size_t)labs(own->excess) == pairs - 1);
}

/* The first part of one product in which a side differs from the baseline. */
static struct work_difference judge_product(const struct product_history *history,
                                            size_t side_count, size_t pairs, bool done)
{
    for (size_t side = 1; side < side_count; side++) {
        bool exact = is_exact(history, side);
        for (size_t part = 0; part < PRODUCT_PARTS; part++) {
            const struct part_history *own = &history->sides[side][part];
            if ((exact && own->differences && (done || own->since + 1 < pairs)) ||
                part_differs(history, side, part, pairs, done))
                return (struct work_difference){side, history->kind, history->path, own->since};
        }
    }
    return (struct work_difference){0};
}

/* Of several differences, the one of the earliest kind tells a reader most. */
struct work_difference same_work_judge(const struct same_work *work, size_t side_count, bool done)
{
    struct work_difference first = {0};
    for (size_t i = 0; i < work->count; i++) {
        struct work_difference own =
            judge_product(&work->histories[i], side_count, work->pairs, done);
        if (own.side && (!first.side || own.kind < first.kind))
            first = own;
    }
    return first;
}

bool same_work_is_usual(const struct same_work *work, size_t side, const struct outcome *outcome)
{
    const struct product_history *history = find_history(work, PRODUCT_OUTPUT, NULL);
    const struct product *product = products_find(&outcome->products, PRODUCT_OUTPUT, NULL);
    for (size_t part = 0; history && part < PRODUCT_PARTS; part++) {
        const struct part_history *own = &history->sides[side][part];
        if (!own->changes &&
            compare_part(PRODUCT_OUTPUT, part, part_in(product, history, side, part), own->last))
            return false;
    }
    return true;
}

bool same_work_has_results(const struct same_work *work)
{
    for (size_t i = 0; i < work->count; i++)
        if (work->histories[i].kind <= PRODUCT_FILE &&
            work->histories[i].sides[0][PART_BYTES].last > 0)
            return true;
    return false;
}

void same_work_release(struct same_work *work)
{
    for (size_t i = 0; i < work->count; i++) {
        free(work->histories[i].path);
        free(work->histories[i].sides);
    }
    free(work->histories);
}
