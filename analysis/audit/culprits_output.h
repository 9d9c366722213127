/* The output of `fpab audit` for running processes. */
#pragma once

#include "analysis/audit/culprits.h"
#include "analysis/render/sections.h"

/* The audit for people to read, with up to @rows in each table. The caller releases it. */
struct sections culprits_sections(const struct culprits *culprits, size_t rows);
void culprits_json(struct strbuf *out, const struct culprits *culprits);
/* Writes a row for each object that is on any stack. */
void culprits_csv(struct strbuf *out, const struct culprits *culprits);
