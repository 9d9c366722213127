#include "analysis/import/readers.h"

#include <string.h>

#include "analysis/base/text.h"

const char *const reader_names[] = {"gbench", "pyperf", "go", NULL};

const char *readers_detect(const char *text)
{
    if (text[strspn(text, " \t\r\n")] == '{' && !strstr(text, "\"counter-value\""))
        return !strstr(text, "\"benchmarks\"")                              ? "hyperfine"
               : strstr(text, "\"runs\"") && !strstr(text, "\"real_time\"") ? "pyperf"
                                                                            : "gbench";
    return strstr(text, "ns/op") ? "go" : "perf";
}

bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err)
{
    static const struct {
        const char *name;
        reader *read;
    } readers[] = {{"gbench", gbench_read},
                   {"pyperf", pyperf_read},
                   {"go", go_text_read},
                   {"hyperfine", hyperfine_read},
                   {"perf", perf_stat_read}};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(readers[i].name, format) && !readers[i].read(benchmarks, text, err))
            return false;
    return benchmarks->count || error_set(err, "it holds no result in the '%s' format", format);
}
