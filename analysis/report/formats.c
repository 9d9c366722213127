/* The table of report formats. */
#include "analysis/report/report.h"

const struct report_format report_formats[] = {
    {"text", report_text, false},
    {"json", report_json, false},
    {"md", report_markdown, false},
    {"html", report_html, false},
    {"svg", report_svg, false},
    {"csv", report_csv, false},
    {"samples", report_samples, true},
    {"junit", report_junit, false},
    {"bencher", report_bencher, false},
    {"go", report_go, true},
    {0},
};
