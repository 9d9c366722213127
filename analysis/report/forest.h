/* The forest plot. Its parts are placed in percent of their width, so they fit any screen. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/decide/decisions.h"

struct scale {
    double low, high, step;
};

/* Pair ticks that span @low to @high. */
struct scale scale_over(double low, double high);
/* Where @value lies, from 0 to 100; what lies beyond the scale is put at its end. */
double scale_place(const struct scale *scale, double value);

/* The contents of an SVG element: the ticks' labels. */
void forest_axis(struct strbuf *out, const struct scale *scale, double budget_pct);

/* One package, or the mean of all. It borrows. */
struct forest_row {
    const char *kind; /* of its decision; "" if it has none */
    double budget_pct;
    const struct mean *mean; /* may be NULL */
    struct interval printed; /* with one processor the interval that decides, and else the mean's */
};

/* What all rows share. */
struct forest {
    struct scale scale;
    struct strlist processors; /* empty unless some package has several */
    size_t row_height;
};

struct forest forest_of(const struct decisions *decisions);
struct forest_row forest_row_of(const struct forest *forest, const struct decision *decision);
struct forest_row forest_row_of_all(const struct mean *overall, double budget_pct);
/* The contents of an SVG element, which has the forest's row height. */
void forest_draw(struct strbuf *out, const struct forest *forest, const struct forest_row *row);
/* "elsewhere +1.00 to +3.00". The caller's. */
char *forest_elsewhere(const struct forest_row *row);
/* How to read it. */
const char *forest_caption(const struct forest *forest);
/* The class that gives processor number @index its colour. The caller's. */
char *forest_colour(size_t index);
void forest_release(struct forest *forest);
