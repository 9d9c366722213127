#include "analysis/import/perf_stat.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

/* Marks group thousands, and the last may be the decimal one. Times always have decimals, and a
 * count with three digits after its last mark has none. NaN for "<not counted>" and the like. */
static double read_amount(const char *text, bool is_time)
{
    double number = 0;
    int decimals = -1;
    for (const char *c = text; *c; c++)
        if (isdigit((unsigned char)*c)) {
            number = 10 * number + (*c - '0');
            decimals += decimals >= 0;
        } else if (*c == '.' || *c == ',') {
            decimals = 0;
        } else if (!(*c & 0x80) && *c != '\'') {
            return NAN;
        }
    if (!isdigit((unsigned char)*text))
        return NAN;
    return decimals > 0 && (is_time || decimals != 3) ? number / pow(10, decimals) : number;
}

static void add_event(struct benchmarks *benchmarks, const char *amount, const char *unit,
                      const char *event)
{
    if (!amount || !event || !isalpha((unsigned char)*event))
        return;
    double scale = text_equal(unit, "msec") ? 1e6 : text_equal(unit, "seconds") ? 1e9 : 1;
    double value = scale * read_amount(amount, scale > 1);
    /* An ordinary user's events end in ":u". */
    AUTO_FREE char *name = xstrndup(event, strlen(event) - (text_ends_with(event, ":u") ? 2 : 0));
    AUTO_FREE char *metric =
        text_replace(text_equal(name, "duration_time") ? "wall_time" : name, "-", "_");
    if (isfinite(value))
        benchmarks_add(benchmarks, "command", metric, value);
}

static void read_json_line(struct benchmarks *benchmarks, const char *line)
{
    /* Under some locales the later fields are not JSON, and the three that matter are strings. */
    char *fields[3] = {0};
    const char *const keys[] = {"\"counter-value\"", "\"unit\"", "\"event\""};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = strstr(line, keys[i]),
                   *value = key ? strchr(key + strlen(keys[i]), '"') : NULL;
        fields[i] = value ? xstrndup(value + 1, strcspn(value + 1, "\"")) : NULL;
    }
    add_event(benchmarks, fields[0], fields[1], fields[2]);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        free(fields[i]);
}

/* "VALUE,UNIT,EVENT,...", where a decimal comma may have split the value. */
static void read_separated_line(struct benchmarks *benchmarks, const char *line)
{
    const char *separator = strchr(line, ';')    ? ";"
                            : strchr(line, '|')  ? "|"
                            : strchr(line, '\t') ? "\t"
                                                 : ",";
    AUTO(strlist) fields = {0};
    for (const char *at = line;; at++) {
        size_t length = strcspn(at, separator);
        if (!fields.count && at[length] == ',' && isdigit((unsigned char)at[length + 1]))
            length += 1 + strcspn(at + length + 1, separator);
        strlist_take(&fields, xstrndup(at, length));
        if (!*(at += length))
            break;
    }
    if (fields.count >= 5)
        add_event(benchmarks, fields.items[0], fields.items[1], fields.items[2]);
}

static void read_plain_line(struct benchmarks *benchmarks, const char *line, bool has_table)
{
    AUTO(strlist) list = {0};
    strlist_split(&list, line, " ");
    char **words = list.items;
    if (list.count < 2)
        return;
    if (strstr(line, "seconds time elapsed") ? !has_table : has_table && words[1][0] == '(')
        add_event(benchmarks, words[0], "seconds", "wall_time");
    else if (text_equal(words[1], "msec") || text_equal(words[1], "ns"))
        add_event(benchmarks, words[0], words[1],
                  text_starts_with(words[2] ? words[2] : "", "duration_time") ? NULL : words[2]);
    else if (!text_equal(words[1], "seconds"))
        add_event(benchmarks, words[0], NULL, words[1]);
}

bool perf_stat_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    (void)err;
    const char *plain = strstr(text, "Performance counter stats");
    bool has_table = strstr(text, "# Table of individual measurements") != NULL;
    for (const char *at = plain ? plain : text; *at;) {
        AUTO_FREE char *line = text_next_line(&at);
        if (line && plain)
            read_plain_line(benchmarks, line, has_table);
        else if (line && line[0] == '{')
            read_json_line(benchmarks, line);
        else if (line)
            read_separated_line(benchmarks, line);
    }
    return true;
}
