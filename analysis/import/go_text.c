/* Go's benchmark text, as benchstat reads it. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"

enum { MAX_SETTINGS = 100, MAX_SETTINGS_BYTES = 8192 };

/* "key: value" holds until the key comes again, and "key:" ends it. */
static bool read_setting(struct strlist *settings, char *line, struct error *err)
{
    size_t length = strcspn(line, ": \tABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!islower((unsigned char)*line) || line[length] != ':' || !strchr(" \t", line[length + 1]))
        return true;
    const char *value = text_chomp(line) + length + 1;
    value += strspn(value, " \t");
    AUTO_FREE char *key = xasprintf("%.*s=", (int)length, line);
    AUTO(strlist) before = *settings;
    *settings = (struct strlist){0};
    size_t bytes = strlen(line);
    for (size_t i = 0; i < before.count; i++)
        if (!text_starts_with(before.items[i], key)) {
            bytes += strlen(before.items[i]);
            strlist_add(settings, before.items[i]);
        }
    if (*value)
        strlist_take(settings, xasprintf("%s%s", key, value));
    return (settings->count <= MAX_SETTINGS && bytes <= MAX_SETTINGS_BYTES) ||
           error_set(err,
                     "more than %d configuration lines, or %d bytes of them, hold at once: remove "
                     "the 'key: value' lines that are only a log",
                     MAX_SETTINGS, MAX_SETTINGS_BYTES);
}

static double step_of(const char *number)
{
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    return pow(10, (exponent ? quantity_number(exponent + 1) : 0) -
                       (point ? (double)strspn(point + 1, "0123456789") : 0));
}

/* "BenchmarkName-8  ITERATIONS  VALUE UNIT [VALUE UNIT...]" */
static bool read_result(struct benchmarks *benchmarks, const struct strlist *settings,
                        const char *line, struct error *err)
{
    AUTO(strlist) words = {0};
    strlist_split(&words, line, " \t");
    const char *name = words.items[0] + strlen("Benchmark");
    uint64_t iterations;
    if (!*name || islower((unsigned char)*name) || words.count < 4 ||
        !quantity_count(words.items[1], &iterations))
        return true;
    for (size_t unit = 3; unit < words.count; unit += 2)
        if (text_equal(words.items[unit], "ns/op"))
            return benchmarks_add_time(
                benchmarks,
                (struct sample){name, settings, .value = quantity_number(words.items[unit - 1]),
                                .step = step_of(words.items[unit - 1])},
                1, err);
    return true;
}

bool go_text_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO(strlist) settings = {0};
    while (*text) {
        AUTO_FREE char *line = text_next_line(&text);
        if (line &&
            !(text_starts_with(line, "Benchmark") ? read_result(benchmarks, &settings, line, err)
                                                  : read_setting(&settings, line, err)))
            return false;
    }
    return true;
}
