/* The summaries of a series of studies. */
#pragma once

#include "analysis/trend/summary.h"

struct nights {
    struct summary *items; /* in the order of time. A study that is given twice is one night */
    size_t count;
};

/* Each of @dirs is a study or a folder of them. */
bool nights_load(struct nights *nights, const struct strlist *dirs, struct error *err);
void nights_release(struct nights *nights);
