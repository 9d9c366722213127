/* What a distribution is willing to pay. docs/reviewers.md describes the file. */
#pragma once

#include "analysis/base/strlist.h"

/* For one package. A budget of 0 is not set. */
struct exception {
    char *package;
    double budget_pct;
    double worst_budget_pct;
    char *reason;
};

struct policy {
    double budget_pct;       /* for a package's geometric mean */
    double worst_budget_pct; /* for each of its workloads; 0: not set */
    double confidence_pct;
    struct exception *exceptions;
    size_t exception_count;
    struct strlist opted_out;
};

#define POLICY_INIT                                                                                \
    {                                                                                              \
        .budget_pct = 2, .confidence_pct = 95                                                      \
    }

/* The budgets that hold for @package, or with NULL for those without an exception. It borrows. */
struct exception policy_for(const struct policy *policy, const char *package);
void policy_release(struct policy *policy);
