/* Writes HTML, SVG and XML in which no user's text can become markup, and scales charts. */
#pragma once

#include "analysis/base/strbuf.h"

/* Like strbuf_printf(), but every %s is escaped. It knows %s, %d, %zu, %f, %g and %%. */
void markup(struct strbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The style sheet for the colours and lines of all charts. */
extern const char plot_css[];

/* A chart's axis. It has a tick at i * @step, for each i from @first_tick to @last_tick. */
struct scale {
    double low, high, step;
    int first_tick, last_tick;
};

/* An axis that spans @low to @high, with about six ticks at round numbers. */
struct scale scale_over(double low, double high);
/* Where @value lies on the axis, from 0 to 100. A value beyond the axis is put at its end. */
double scale_place(const struct scale *scale, double value);
