/* BOLT, with a profile from instrumentation, which needs no PMU. */
#pragma once

#include "harness/builder/build.h"

/* The real path of llvm-bolt, beside which its other files lie; NULL if it is not installed. */
char *bolt_find(void);
/* Optimises what the training runs, and makes the results @build's own links. */
bool bolt_apply(struct build *build, const struct recipe *recipe, const struct strlist *env,
                struct error *err);
