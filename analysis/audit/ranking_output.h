/* The output of `fpab audit` for files at rest. */
#pragma once

#include "analysis/audit/ranking.h"
#include "analysis/render/sections.h"

/* Lists up to @rows packages, and as many files. */
struct sections ranking_sections(const struct ranking *ranking, size_t rows);
void ranking_json(struct strbuf *out, const struct ranking *ranking);
/* A row for each file. */
void ranking_csv(struct strbuf *out, const struct ranking *ranking);
