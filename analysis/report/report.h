/* The report formats. Each is a pure function of the findings and the options. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/findings/findings.h"
#include "analysis/study/policy.h"

struct report_options {
    size_t width;
    bool details;
    const struct policy *policy; /* for the formats that show decisions */
};

typedef void renderer(struct strbuf *out, const struct findings *findings,
                      const struct report_options *options);

struct report_format {
    const char *name; /* NULL ends the table */
    renderer *render;
    bool raw; /* it needs every study's samples */
};

/* The first is the default. */
extern const struct report_format report_formats[];

renderer report_text, report_json, report_markdown, report_html, report_svg, report_csv,
    report_samples, report_junit, report_bencher, report_go;
