/* The answers of a two-by-two study. */
#pragma once

#include "analysis/policy/findings.h"
#include "analysis/report/table.h"

/* NULL unless the study is one. */
char *square_caption(const struct findings *findings);
struct table square_table(const struct findings *findings);
