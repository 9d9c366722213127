/* A trend as text, Markdown, JSON and HTML. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/trend.h"

#define FIND_COMMIT "To find the commit:"

enum gate { GATE_NONE, GATE_PLAIN, GATE_STRICT };

struct history_options {
    size_t width;
    enum gate gate;
};

typedef void history_renderer(struct strbuf *out, const struct trend *trend,
                              const struct history_options *options);
history_renderer history_text, history_markdown, history_json, history_html;

/* What those share. Each is the caller's. */
char *history_headline(const struct trend *trend);
/* NULL unless there are several models of machine. */
char *history_models(const struct trend *trend);
/* With the comparison and the machine, where the label alone would not tell tracks apart. */
char *history_track_name(const struct trend *trend, const struct track *track);
char *history_event(const struct trend *trend, const struct trend_event *event);
/* What came of measuring the last night of @track again. */
char *history_recheck(const struct trend *trend, const struct track *track, bool still_high);
char *history_lapse(const struct trend *trend, const struct trend_event *lapse);
/* What @gate makes of the lapses; NULL without either. */
char *history_gate(const struct trend *trend, enum gate gate);
/* Whether @trait changed on the night of a step. */
bool history_has_changed(const struct trend_event *event, enum trait trait);
