/* Turns an estimate and its interval into text or JSON. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/stats/estimate.h"

/* Has room for any three numbers. It is returned by value, so that format_range(x).text can be an
 * argument and needs no freeing. Such a pointer is valid only until the end of its statement. */
struct figure_text {
    char text[1024];
};

/* In these four, an unknown figure is a dash. */
struct figure_text format_change(struct interval interval);     /* +1.20% */
struct figure_text format_range(struct interval interval);      /* +0.50 to +1.90 */
struct figure_text format_plus_minus(struct interval interval); /* +1.20 +/-0.70 */
struct figure_text format_share(struct interval share);         /* 41.2 (38-45) */
/* "+1.20% (+0.50 to +1.90)", for an interval that is known. */
struct figure_text format_interval(struct interval interval);

/* Sets `change_pct`, `low_pct` and `high_pct` in @object, and returns it. */
json *interval_put(json *object, struct interval interval);
/* A new object with `low_pct` and `high_pct` alone, or null if they are unknown. */
json *interval_bounds_json(const struct interval *interval);
