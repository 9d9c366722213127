/* What keeps a history from showing a regression, and fails the strict gate. */
#pragma once

#include <time.h>

#include "analysis/trend/trend.h"

void lapses_find(struct trend *trend, const struct policy *policy, time_t now);
