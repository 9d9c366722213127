/* Why a build failed, as its log tells. */
#pragma once

#include "analysis/base/error.h"

/* Adds the first of the last errors in the @log to @err, unless that shows it already. */
void failure_name_cause(const char *log, struct error *err);
