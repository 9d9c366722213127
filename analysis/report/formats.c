/* The table of report formats. */
#include "analysis/report/report.h"

const struct report_format report_formats[] = {
    {"text", report_text, false, false, false, NULL},
    {"json", report_json, false, false, false, NULL},
    {"md", report_markdown, false, false, true, check_markdown},
    {"html", report_html, false, false, true, check_html},
    {"svg", report_svg, false, false, true, NULL},
    {"csv", report_csv, false, false, true, NULL},
    {"samples", report_samples, true, false, false, NULL},
    {"junit", report_junit, false, true, true, check_junit},
    {"bencher", report_bencher, false, false, false, NULL},
    {"go", report_go, true, false, false, NULL},
    {0},
};
