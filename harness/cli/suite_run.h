/* A study of suites, from the options to the printed result. */
#pragma once

#include "harness/cli/measuring.h"

/* In a study of `fpab measure`. */
#define DERIVED_SUITE_FILE "suite.yaml"

/* Those beside measuring_options. */
extern const struct option suite_run_options[];

/* Returns the exit status. */
int suite_run(struct platform *platform, const struct measuring *options,
              const struct strlist *paths);
