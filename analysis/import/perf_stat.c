#include "analysis/import/perf_stat.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/strbuf.h"
#include "analysis/base/text.h"

#define HEADING "Performance counter stats for "
#define START "# started on "

/* perf prints an event as often as it was asked for, so one run can hold it twice. */
struct parser {
    struct benchmarks *benchmarks; /* NULL while it only lists the @events */
    struct numbers events;         /* line by line, as their numbers in @given */
    size_t period;                 /* the lines of a run, if nothing marks its start; or 0 */
    size_t lines;
    struct index given; /* the events of this run */
    char *command;      /* of the plain run that is being read; NULL between runs */
    bool has_table;     /* that run stands for several, whose times it lists */
    bool has_slices;
    bool failed;
    struct error *err;
};

static void parser_release(struct parser *parser)
{
    free(parser->command);
    numbers_release(&parser->events);
    index_release(&parser->given);
}

static void begin_run(struct parser *parser)
{
    index_release(&parser->given);
    parser->has_table = false;
}

/* Marks group thousands, and the last may be the decimal one. Times always have decimals, and a
 * count with three digits after its last mark has none. False for "<not counted>" and the like. */
static bool read_amount(struct benchmark_run *sample, const char *text, double unit_ns)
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
            return false;
        }
    double scale = decimals > 0 && (unit_ns > 1 || decimals != 3) ? pow(10, decimals) : 1;
    sample->value = unit_ns * (number / scale);
    /* JSON gives whole counts six decimals. */
    sample->step = unit_ns > 1 || fmod(number, scale) > 0 ? unit_ns / scale : 1;
    return isdigit((unsigned char)*text) && isfinite(sample->value);
}

/* A @place is a cgroup, and may be NULL. */
static void add_event(struct parser *parser, const char *amount, const char *unit,
                      const char *event, const char *place)
{
    struct benchmark_run sample = {.name = parser->command ? parser->command : UNNAMED_COMMAND};
    double unit_ns = text_equal(unit, "msec") ? 1e6 : text_equal(unit, "seconds") ? 1e9 : 1;
    if (!amount || !event || !isalpha((unsigned char)*event) ||
        !(isdigit((unsigned char)*amount) || *amount == '<'))
        return;
    AUTO_FREE char *name = xasprintf(place && *place ? "%s %s" : "%s", event, place);
    /* The clock on the wall knows no modifier. */
    AUTO_FREE char *metric =
        text_replace(text_fits("duration_time?(:*)", name) ? WALL_TIME : name, "-", "_");
    if (parser->period && parser->lines % parser->period == 0)
        begin_run(parser);
    size_t first = index_get(&parser->given, metric);
    bool repeated = first != NOT_INDEXED && !(parser->has_table && unit_ns == 1e9);
    if (first == NOT_INDEXED)
        index_set(&parser->given, metric, first = parser->lines);
    /* Without a unit, a clock is in nanoseconds if it is whole, and else in milliseconds. */
    if (unit_ns == 1 && text_fits("@(task|cpu)_clock*", metric) &&
        read_amount(&sample, amount, 1) && sample.step < 1)
        unit_ns = 1e6;
    sample.metric = metric;
    if (++parser->lines > MAX_RUNS)
        parser->failed = !error_set(parser->err, TOO_MANY_RUNS, MAX_RUNS);
    else if (!parser->benchmarks)
        numbers_add(&parser->events, (double)first);
    else if (!repeated && read_amount(&sample, amount, unit_ns))
        parser->failed = !benchmarks_add(parser->benchmarks, &sample, parser->err);
    else if (!repeated)
        benchmarks_skip(parser->benchmarks, name,
                        *amount == '<' ? "it was not counted" : "its count is no number");
}

static void read_json_line(struct parser *parser, const char *line)
{
    static const char *const parts[] = {"interval", "cpu",  "core",   "cache", "cluster",
                                        "die",      "node", "socket", "thread"};
    for (const char *quote = line; (quote = strchr(quote, '"')); quote++)
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            const char *rest = text_after(quote + 1, parts[i]);
            if (rest && *rest == '"' && rest[1 + strspn(rest + 1, " ")] == ':') {
                parser->has_slices = true;
                return;
            }
        }
    /* Under some locales the later fields are not JSON, and those that matter are strings. */
    const char *const keys[] = {"\"counter-value\"", "\"unit\"", "\"event\"", "\"cgroup\""};
    char *fields[COUNT_OF(keys)] = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = strstr(line, keys[i]),
                   *value = key ? strchr(key + strlen(keys[i]), '"') : NULL;
        fields[i] = value ? xstrndup(value + 1, strcspn(value + 1, "\"")) : NULL;
    }
    add_event(parser, fields[0], fields[1], fields[2], fields[3]);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        free(fields[i]);
}

/* "VALUE,UNIT,EVENT[,CGROUP],...". A decimal comma may have split the value, and an event such as
 * "cpu/event=1,umask=2/" holds commas. A spreadsheet may have added quotes and spaces. */
static void read_separated_line(struct parser *parser, const char *saved)
{
    AUTO_FREE char *line = text_replace(saved, "\"", "");
    const char *separator = strchr(line, ';')    ? ";"
                            : strchr(line, '|')  ? "|"
                            : strchr(line, '\t') ? "\t"
                                                 : ",";
    AUTO(strlist) fields = {0};
    for (const char *at = line; fields.count < 5; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, separator);
        const char *open = fields.count == 2 ? memchr(at, '/', length) : NULL,
                   *close = open ? strchr(open + 1, '/') : NULL;
        if (close)
            length = (size_t)(close - at) + strcspn(close, separator);
        if (!fields.count && at[length] == ',' && isdigit((unsigned char)at[length + 1]))
            length += 1 + strcspn(at + length + 1, separator);
        strlist_take(&fields, xstrndup(at, length));
        if (!*(at += length))
            break;
    }
    if (fields.count == 5)
        add_event(parser, fields.items[0], fields.items[1], fields.items[2],
                  isdigit((unsigned char)*fields.items[3]) ? NULL : fields.items[3]);
}

/* "VALUE [UNIT] EVENT [CGROUP] # ...". A unit that is not a time stays a part of the event. */
static void read_plain_line(struct parser *parser, const char *line)
{
    AUTO_FREE char *head = xstrndup(line, strcspn(line, "#("));
    AUTO(strlist) words = {0};
    strlist_split(&words, head, " ");
    parser->has_table |= strstr(line, "# Table of individual measurements") != NULL;
    if (strstr(line, "seconds time elapsed")) {
        if (!parser->has_table && words.count)
            add_event(parser, words.items[0], "seconds", WALL_TIME, NULL);
        string_replace(&parser->command, NULL);
    } else if (words.count == 1 && parser->has_table) {
        add_event(parser, words.items[0], "seconds", WALL_TIME, NULL);
    } else if (words.count > 1 && !strstr(head, "duration_time")) {
        size_t first = text_fits("@(msec|ns)", words.items[1]) ? 2 : 1;
        AUTO_FREE char *event =
            strlist_join(&(struct strlist){words.items + first, words.count - first}, " ");
        add_event(parser, words.items[0], words.items[1], event, NULL);
    }
}

/* "'./pack -9' (4 runs):", which may take several lines. The number of a process is no name. */
static char *read_command(const char *first, const char **rest)
{
    enum { MAX_BYTES = 65536 };
    AUTO(strbuf) heading = {0};
    strbuf_puts(&heading, first);
    while (**rest && heading.length < MAX_BYTES && !text_ends_with(heading.data, "':") &&
           !text_ends_with(heading.data, " runs):")) {
        AUTO_FREE char *line = text_next_line(rest);
        strbuf_printf(&heading, "\n%s", line ? text_chomp(line) : "");
    }
    const char *text = strbuf_text(&heading), *end = strrchr(text, '\'');
    return *text == '\'' && end > text ? xstrndup(text + 1, (size_t)(end - text - 1))
                                       : xstrdup(UNNAMED_COMMAND);
}

/* It begins with a time to the nanosecond, or with a CPU or a group of them. */
static bool is_slice(const char *line)
{
    line += strspn(line, " \"");
    size_t whole = strspn(line, "0123456789");
    if (whole)
        return line[whole] == '.' && strspn(line + whole + 1, "0123456789") == 9 &&
               !strstr(line, "seconds") && !strchr(line, '(');
    size_t letters = text_starts_with(line, "CPU") ? 3 : *line == 'S' || *line == 'N';
    return letters && isdigit((unsigned char)line[letters]);
}

static void parse(struct parser *parser, const char *text)
{
    bool plain = strstr(text, HEADING) != NULL;
    while (*text && !parser->failed) {
        AUTO_FREE char *line = text_next_line(&text);
        const char *heading = line ? strstr(text_chomp(line), HEADING) : NULL;
        if (heading)
            string_replace(&parser->command, read_command(heading + strlen(HEADING), &text));
        if (!line || heading || strstr(line, START))
            begin_run(parser);
        else if (is_slice(line))
            parser->has_slices = true;
        else if (parser->command)
            read_plain_line(parser, line);
        else if (!plain)
            (*line == '{' ? read_json_line : read_separated_line)(parser, line);
    }
}

static bool has_period(const struct numbers *events, size_t period)
{
    for (size_t i = period; i < events->count; i++)
        if (events->items[i] != events->items[i - period])
            return false;
    return true;
}

/* Only -o marks the runs of -x and -j. Otherwise a run is the stretch of events that repeats, and
 * if none does, each line stands alone. */
static size_t find_period(const char *text)
{
    const char *start = strstr(text, START);
    if (strstr(text, HEADING) || (start && strstr(start + 1, START)))
        return 0;
    struct error told_later; /* the real reading meets the same error */
    AUTO(parser) parser = {.err = &told_later};
    parse(&parser, text);
    const struct numbers *events = &parser.events;
    for (size_t period = 1; period < events->count; period++)
        if (events->count % period == 0 && has_period(events, period))
            return period;
    return 1;
}

bool perf_stat_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO(parser) parser = {benchmarks, .period = find_period(text), .err = err};
    parse(&parser, text);
    if (!benchmarks->count && parser.has_slices)
        return error_set(err,
                         "it holds slices of a run, by interval (-I), CPU or thread, and those "
                         "are not runs: repeat a whole 'perf stat -o FILE --append' instead");
    if (parser.has_slices)
        benchmarks_skip(benchmarks, "its slices by interval, CPU or thread", "those are no runs");
    return !parser.failed &&
           (benchmarks->count || benchmarks->skipped.count ||
            error_set(err, "%s",
                      strstr(text, "\n{") ? "something stands before its JSON"
                                          : "it holds no result that fpab knows"));
}
