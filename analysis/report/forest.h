/* The forest plot, which has a row for each package, for the HTML and SVG reports. Its parts are
 * placed in percent of their width, so they fit any screen. */
#pragma once

#include "analysis/decide/decisions.h"
#include "analysis/render/markup.h"

/* One package, or the mean of all. It points into the decisions. */
struct forest_row {
    const struct target_findings *target; /* NULL for the mean of all */
    const char *arch;
    size_t side;
    const char *kind; /* the name of its decision; "" for the mean of all */
    bool provisional;
    double budget_pct;
    /* The figure that the row is about, and its processors: of the mean, or of the one workload
     * that decides. Both are NULL if nothing was measured. */
    const struct figure *figure;
    const struct scope *scope;
    struct interval printed; /* of a package, the interval that decides */
    bool of_part;            /* that is one workload's or one processor's, among several */
    char *reason; /* in a few words; NULL if the package's mean is simply within or over budget */
};

struct forest {
    struct scale scale;
    struct strlist processors; /* empty unless some package has several */
    size_t row_height;         /* in pixels */
    /* The packages as decisions_ranked() orders them, then a mean for each architecture and side.
     */
    struct forest_row *rows;
    size_t row_count;
};

struct forest forest_of(const struct decisions *decisions);
/* Writes the labels of the ticks and of the budget, for an SVG element above the rows. */
void forest_axis(struct strbuf *out, const struct scale *scale, double budget_pct);
/* Writes the contents of an SVG element that has the forest's row height. */
void forest_draw(struct strbuf *out, const struct forest *forest, const struct forest_row *row);
/* Gives "elsewhere +1.00 to +3.00", the range for another processor. The caller frees it. */
char *forest_elsewhere(const struct forest_row *row);
/* Explains how to read the plot. */
const char *forest_caption(const struct forest *forest);
/* The CSS class that gives processor number @index its colour. The caller frees it. */
char *forest_colour(size_t index);
void forest_release(struct forest *forest);
