/* The output of `fpab audit` for installed files and package files. */
#pragma once

#include "analysis/audit/ranking.h"
#include "analysis/render/sections.h"

/* The audit for people to read, with up to @rows in each table. The caller releases it. */
struct sections ranking_sections(const struct ranking *ranking, size_t rows);
void ranking_json(struct strbuf *out, const struct ranking *ranking);
/* Writes a row for each file. */
void ranking_csv(struct strbuf *out, const struct ranking *ranking);
