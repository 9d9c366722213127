/* A policy: the overhead that a distribution accepts, and when a history raises an alarm. */
#pragma once

#include <math.h>

#include "analysis/base/index.h"
#include "analysis/base/record.h"

/* Other budgets for one package. A budget of 0 is not set. */
struct exception {
    char *package;
    double budget_pct;
    double worst_budget_pct;
    char *reason;
};

/* Known changes of some workloads, up to a day, which are to raise no alarm. */
struct acknowledgement {
    char *workload; /* a pattern for TARGET, WORKLOAD or TARGET/WORKLOAD */
    char *until;    /* YYYY-MM-DD */
    char *reason;
};

/* How a package is decided from several processors. COMBINE_AVERAGE judges the average over the
 * measured ones, and COMBINE_WEIGHTS their mean with the policy's @weights. Both hold for just
 * those processors. COMBINE_MEAN takes them as a sample of all processors, so that their
 * differences widen its interval. COMBINE_WORST takes the worst of their decisions. */
enum combine { COMBINE_WORST, COMBINE_MEAN, COMBINE_WEIGHTS, COMBINE_AVERAGE };
extern const char *const combine_names[];

/* One processor's weight in a fleet: the machines on which the distribution expects to run. */
struct weight {
    char *processor;
    double weight;
};

struct policy {
    double budget_pct;       /* for a package's geometric mean */
    double worst_budget_pct; /* for each of its workloads; if 0, policy_for() gives a default */
    double confidence_pct;
    double zone_pct; /* within this of a budget, either decision is right; 0: the default */
    bool no_zone;    /* the policy says "zone: 0" */
    enum combine combine;
    struct weight *weights;
    size_t weight_count;
    struct exception *exceptions;
    size_t exception_count;
    struct strlist opted_out; /* the packages that are built without frame pointers today */
    double max_slowdown_pct;  /* what one change may cost under `fpab check`; 0: the default */
    double min_step_pct;      /* the smallest change that a history reports */
    double max_age_s;         /* how old the newest study of a history may be; NaN: not set */
    struct acknowledgement *acknowledgements;
    size_t acknowledgement_count;
};

#define POLICY_INIT                                                                                \
    {                                                                                              \
        .budget_pct = 2, .confidence_pct = 95, .combine = COMBINE_AVERAGE, .min_step_pct = 0.5,    \
        .max_age_s = NAN                                                                           \
    }

extern const struct record_type policy_type;

/* The budgets that hold for @package, with the defaults filled in. A NULL @package stands for any
 * without an exception. The result borrows its strings. */
struct exception policy_for(const struct policy *policy, const char *package);
/* How to combine the processors of @arch: by the weights if those name any of them, and otherwise
 * by the policy's @combine. If that asks for weights too, it is COMBINE_WORST. */
enum combine policy_combine(const struct policy *policy, const char *arch);
/* The policy's zone. The default is 0.5 points, or a quarter of the smallest budget if that is
 * less. */
double policy_zone(const struct policy *policy);
/* The policy's @max_slowdown_pct, or its default. */
double policy_max_slowdown(const struct policy *policy);
/* The reason of the first acknowledgement that matches the workload and had not expired on the day
 * of @started, which is a study's start time. NULL if there is none. */
const char *policy_acknowledges(const struct policy *policy, const char *target,
                                const char *workload, const char *started);
void policy_release(struct policy *policy);

/* For asking about many packages, since the functions above read all of a policy's lists. */
struct policy_index {
    const struct policy *policy; /* borrowed */
    struct index exceptions, opted_out;
    double zone_pct;
};

struct policy_index policy_index_of(const struct policy *policy);
/* A shallow copy of the policy, which must not be released. It gives the same answers about
 * @package, and names no other. */
struct policy policy_index_narrow(const struct policy_index *index, const char *package);
void policy_index_release(struct policy_index *index);
