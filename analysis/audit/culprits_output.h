/* The output of `fpab audit` for running processes. */
#pragma once

#include "analysis/audit/culprits.h"
#include "analysis/render/sections.h"

/* Lists up to @rows of each kind. */
struct sections culprits_sections(const struct culprits *culprits, size_t rows);
void culprits_json(struct strbuf *out, const struct culprits *culprits);
/* A row for each object on any stack. */
void culprits_csv(struct strbuf *out, const struct culprits *culprits);

/* The command that measures what frame pointers in @sources, a list with commas, would cost. */
char *culprits_measure_command(const struct stacks *stacks, const char *sources);
