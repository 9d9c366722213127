/* The output of `fpab trend`. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/trend/trend.h"

/* Whether the user gave --gate, and --strict. The output then says what the gate fails on. */
enum gate { GATE_NONE, GATE_PLAIN, GATE_STRICT };

struct trend_output_options {
    size_t width;
    enum gate gate;
};

typedef void trend_renderer(struct strbuf *out, const struct trend *trend,
                            const struct trend_output_options *options);
trend_renderer trend_text, trend_markdown, trend_json, trend_html;

/* Says what came of measuring the last night of @track again. The caller frees it. */
char *trend_describe_recheck(const struct trend *trend, const struct track *track, bool still_high);
