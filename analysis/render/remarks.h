/* Sentences, each with the things of which it holds, so that it is said once. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/base/strlist.h"

struct remark {
    char *sentence;
    struct strlist labels;
    bool marked; /* for the caller */
};

/* In the order in which they first came. Zero-initialised is empty. */
struct remarks {
    struct remark *items;
    size_t count;
    struct index places;
};

/* Takes @sentence over, and returns its remark. */
struct remark *remarks_add(struct remarks *remarks, char *sentence, const char *label);
void remarks_release(struct remarks *remarks);
