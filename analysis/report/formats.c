/* The table of report formats. */
#include "analysis/report/report.h"

const struct report_format report_formats[] = {
    {"text", report_text, false, false},
    {"json", report_json, false, false},
    {"md", report_markdown, false, false},
    {"html", report_html, false, false},
    {"svg", report_svg, false, false},
    {"csv", report_csv, false, false},
    {"samples", report_samples, true, false},
    {"junit", report_junit, false, true},
    {"bencher", report_bencher, false, false},
    {"go", report_go, true, false},
    {0},
};
