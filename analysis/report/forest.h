/* The forest plot. Its parts are placed in percent of their width, so they fit any screen. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

struct scale {
    double low, high, step;
};

/* Round ticks that span @low to @high. */
struct scale scale_over(double low, double high);
/* Where @value lies, from 0 to 100; what lies beyond the scale is put at its end. */
double scale_place(const struct scale *scale, double value);

/* Holds zero, the budget and the estimates, but lets a few wild intervals run off. */
struct scale forest_scale(const struct decisions *decisions);
/* The contents of an SVG element each: the ticks' labels, and one row. @outer may be NULL. */
void forest_axis(struct strbuf *out, const struct scale *scale, double budget_pct);
void forest_row(struct strbuf *out, const struct scale *scale, const char *class, double budget_pct,
                const struct interval *inner, const struct interval *outer);
