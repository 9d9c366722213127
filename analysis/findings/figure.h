/* An estimate with its verdict, and the processors on which it rests. */
#pragma once

#include "analysis/stats/estimate.h"

/* What an interval allows one to say about a change. */
enum verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_NEGLIGIBLE, /* the whole interval lies within the margin */
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_INVALID, /* the workload failed, or its proof did */
};

/* A set of verdicts, as the bits that VERDICT_BIT() gives. */
typedef unsigned verdict_set;
#define VERDICT_BIT(verdict) (1U << (verdict))

extern const char *const verdict_names[];

/* An interval within the margin is negligible even if it excludes zero. Any other is slower or
 * faster if it excludes zero, and otherwise inconclusive. */
enum verdict verdict_of(const struct interval *interval, double margin_pct);
/* How many more pairs would settle an inconclusive estimate, if its value stays the same. */
double verdict_more_pairs(const struct estimate *estimate, double margin_pct);

struct figure {
    size_t pairs;
    size_t units; /* the independent observations: layouts, or pairs on a single layout */
    struct interval interval;
    enum verdict verdict;
    double more_pairs;        /* that would settle it; NaN unless that is needed and possible */
    struct estimate estimate; /* without its influences */
};

#define NO_FIGURE                                                                                  \
    ((struct figure){.interval = NO_INTERVAL, .more_pairs = NAN, .estimate = NO_ESTIMATE})

/* What stands between a workload's figure and a decision, as codes. NULL where nothing does. */
struct flaws {
    const char *obstacle; /* prevents any decision */
    const char *cause;    /* the most exact code that is known for the obstacle */
    const char *caveat;   /* prevents only the decision to keep frame pointers */
};

/* What the replicates on one processor say. */
struct processor_figure {
    const char *processor;
    size_t replicates;
    struct estimate estimate;
    struct interval interval;
    /* Only for the primary metric of a workload: */
    struct flaws flaws; /* the first that any replicate has */
    uint64_t doublings; /* the most times that --extend has doubled a replicate's pairs */
    double pairs_s;     /* the time that all their pairs took */
    /* The sum of their shares of the time in rebuilt code, and how many have a known share. */
    double rebuilt_sum_pct;
    size_t rebuilt_count;
};

/* The processors on which a figure rests. It borrows their names and the codes. */
struct scope {
    size_t replicates;                   /* on all processors together */
    struct processor_figure *processors; /* sorted; one study lists its own even without pairs */
    size_t processor_count;
    double covariance;          /* between two processors' errors, on average */
    struct interval prediction; /* what to expect on a processor that was not measured */
};

static inline bool figure_has_interval(const struct figure *figure)
{
    return !isnan(figure->interval.low_pct);
}

struct figure figure_of(const struct estimate *estimate, double margin_pct);
/* Makes @figure inconclusive if its verdict is among the @withheld. Unless that set is empty, it
 * also drops the promise that more pairs would settle the figure. */
void figure_withhold(struct figure *figure, verdict_set withheld);
/* The scope of one study's @figure. A NULL @processor stands for a mix of processors. */
struct scope scope_of_study(const struct figure *figure, const char *processor);
struct scope scope_copy(const struct scope *scope);
/* The figure of @processor in @scope, or NULL. */
struct processor_figure *scope_find(const struct scope *scope, const char *processor);
/* Adds the flaws, the doublings, the time and the shares of @more to @sum. */
void processor_figure_tally(struct processor_figure *sum, const struct processor_figure *more);
/* The mean share of its replicates' time that is in rebuilt code; NaN if unknown. */
double processor_figure_rebuilt_pct(const struct processor_figure *figure);
void scope_release(struct scope *scope);
