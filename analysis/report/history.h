/* A trend as text, Markdown, JSON and HTML. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/trend.h"

void history_text(struct strbuf *out, const struct trend *trend, size_t width);
void history_markdown(struct strbuf *out, const struct trend *trend, size_t width);
void history_json(struct strbuf *out, const struct trend *trend, size_t width);
void history_html(struct strbuf *out, const struct trend *trend, size_t width);

/* What those share. Each is the caller's. */
char *history_headline(const struct trend *trend);
/* NULL unless there are several models of machine. */
char *history_models(const struct trend *trend);
/* With the comparison and the machine, where the label alone would not tell tracks apart. */
char *history_track_name(const struct trend *trend, const struct track *track);
char *history_event(const struct trend *trend, const struct trend_event *event);
/* Whether @trait changed on the night of a step. */
bool history_has_changed(const struct trend_event *event, enum trait trait);
