/* The answers of a factorial study. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/table.h"

/* A table without rows, and NULL, if it has none. */
struct table factorial_table(const struct findings *findings);
char *factorial_caption(const struct findings *findings);
