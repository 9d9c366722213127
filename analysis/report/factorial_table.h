/* The answers of a two-by-two study. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/report/table.h"

/* NULL unless the study is one. */
char *factorial_caption(const struct findings *findings);
struct table factorial_table(const struct findings *findings);
