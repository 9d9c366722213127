/* From an alarm to the command that finds its commit. */
#pragma once

#include "analysis/trend/trend.h"

/* May replace the @suites, as the study in @dir names them, with names that work from here. */
typedef void suite_finder(const char *dir, struct strlist *suites);

/* Gives a command to each new step across which a git source moved. It reads the studies on both
 * sides, since a summary holds neither plans nor whole commits. */
void leads_find(struct trend *trend, suite_finder *find_suites);
