/* The formats of `fpab report`. Each is a pure function of the findings and the options. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/check/check_output.h"
#include "analysis/study/policy.h"

struct report_options {
    size_t width; /* of the text format */
    bool details; /* the text format adds sources, builds, every metric and the profiles */
    const struct policy *policy; /* for the formats that show decisions */
    const struct drain *drain;   /* takes the start of a long report, of which the rest stays in the
                                    renderer's @out; may be NULL */
};

typedef void renderer(struct strbuf *out, const struct findings *findings,
                      const struct report_options *options);

struct report_format {
    const char *name; /* NULL ends the table */
    renderer *render;
    bool raw;   /* it lists single runs, so the samples of every study must stay loaded */
    bool gates; /* CI fails by it, so of a nightly series it takes the nights that `decide` takes */
    bool decides; /* it shows decisions, which a study of `fpab check` does not allow */
    /* What it prints of such a study instead; if this is NULL and it @decides, it refuses. */
    void (*of_check)(struct strbuf *out, const struct check *check);
};

/* The first is the default. */
extern const struct report_format report_formats[];

renderer report_text, report_json, report_markdown, report_html, report_svg, report_csv,
    report_samples, report_junit, report_bencher, report_go;
