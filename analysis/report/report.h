/* The report formats. Each is a pure function of the findings and the options. */
#pragma once

#include "analysis/base/strbuf.h"
#include "analysis/policy/findings.h"

struct report_options {
    size_t width;
    bool details;
};

struct report_format {
    const char *name;
    void (*render)(struct strbuf *out, const struct findings *findings,
                   const struct report_options *options);
};

void report_text(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options);
void report_json(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options);
