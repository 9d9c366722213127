/* A study of suites, from the options to the printed result. */
#pragma once

#include "harness/cli/suite_study.h"

/* Those beside measuring_options and measuring_build_options. */
extern const struct option suite_run_options[];

/* Returns the exit status. */
int suite_run(struct platform *platform, const struct measuring *options,
              const struct strlist *paths);
