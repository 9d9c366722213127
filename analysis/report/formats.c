/* The table of report formats. */
#include "analysis/report/report.h"

const struct report_format report_formats[] = {
    {"text", report_text},
    {"json", report_json},
    {"md", report_markdown},
    {"html", report_html},
    {"svg", report_svg},
    {"csv", report_csv},
    {"samples", report_samples},
    {"junit", report_junit},
    {"bencher", report_bencher},
    {"go", report_go},
    {0},
};
