#include "analysis/study/sample_line.h"

#include <math.h>
#include <string.h>

static void put_counts(json *line, const char *key, const uint32_t *counts, size_t sides)
{
    json *list = json_set(line, key, json_array());
    for (size_t side = 0; side < sides; side++)
        json_push(list, json_number(counts[side]));
}

char *sample_line_print(const struct series *series, size_t row, const char *workload)
{
    AUTO_JSON json *line = json_object();
    json_set(line, "workload", json_string(workload));
    json_set(line, "round", json_number((double)row));
    json_set(line, "layout", json_number(series->pairs[row].layout));
    json *order = json_set(line, "order", json_array());
    for (size_t i = 0; i < series->sides; i++)
        json_push(order, json_number(series->pairs[row].order[i]));
    json_set(line, "spent_ms", json_number(round(series->pairs[row].spent_s * 1e3)));
    if (series->pairs[row].has_offsets)
        put_counts(line, "offsets", series->pairs[row].offsets, series->sides);
    if (series->pairs[row].gauge_ns[0])
        put_counts(line, "gauge_ns", series->pairs[row].gauge_ns, series->sides);
    if (series->pairs[row].lost)
        json_set(line, "lost", json_bool(true));
    json *values = json_set(line, "values", json_object());
    for (size_t i = 0; i < series->column_count; i++) {
        json *sides = json_set(values, series->columns[i].metric, json_array());
        for (size_t side = 0; side < series->sides; side++)
            json_push(sides, json_number(series->columns[i].values[row * series->sides + side]));
    }
    return json_print(line, false);
}

static bool is_index(double number, double bound)
{
    return number >= 0 && number < bound && number == floor(number);
}

static bool set_layout(struct pair *pair, const struct series *series, double layout)
{
    if (!is_index(layout, UINT32_MAX))
        return false;
    pair->layout = (uint32_t)layout;
    return !series->count || pair->layout >= series->pairs[series->count - 1].layout;
}

static bool set_order(struct pair *pair, size_t sides, const double *order)
{
    unsigned seen = 0;
    for (size_t i = 0; i < sides; i++) {
        if (!is_index(order[i], (double)sides))
            return false;
        pair->order[i] = (uint8_t)order[i];
        seen |= 1U << pair->order[i];
    }
    return seen == (1U << sides) - 1;
}

static bool set_counts(uint32_t *counts, size_t sides, const double *row, double bound)
{
    for (size_t side = 0; side < sides; side++) {
        if (!is_index(row[side], bound))
            return false;
        counts[side] = (uint32_t)row[side];
    }
    return true;
}

static bool set_offsets(struct pair *pair, size_t sides, const double *offsets)
{
    pair->has_offsets = true;
    return set_counts(pair->offsets, sides, offsets, 1 << 2 * MAX_HOT_FUNCTIONS);
}

static bool read_values(double *row, size_t sides, const json *values)
{
    size_t count = 0;
    JSON_EACH (item, values) {
        double value = json_as_number(item);
        if (count == sides || !(value >= 0 || json_is_null(item)))
            return false;
        row[count++] = value;
    }
    return count == sides;
}

bool sample_line_add_json(struct series *series, const json *line, size_t max_values,
                          struct error *err)
{
    if (json_as_number(json_get(line, "round")) != (double)series->count)
        return error_set(err, "expected round %zu: a line is missing or repeated", series->count);
    struct pair pair = {.lost = json_is_true(json_get(line, "lost")),
                        .spent_s = json_as_number(json_get(line, "spent_ms")) / 1e3};
    if (!set_layout(&pair, series, json_as_number(json_get(line, "layout"))))
        return error_set(err, "'layout' must be a count that never falls");
    double order[MAX_SIDES];
    if (!read_values(order, series->sides, json_get(line, "order")) ||
        !set_order(&pair, series->sides, order))
        return error_set(err, "'order' must name each variant once");
    const json *stored = json_get(line, "offsets");
    double offsets[MAX_SIDES];
    if (stored && (!read_values(offsets, series->sides, stored) ||
                   !set_offsets(&pair, series->sides, offsets)))
        return error_set(err, "'offsets' needs one count for each variant");
    const json *gauged = json_get(line, "gauge_ns");
    double gauges[MAX_SIDES];
    if (gauged && (!read_values(gauges, series->sides, gauged) ||
                   !set_counts(pair.gauge_ns, series->sides, gauges, UINT32_MAX)))
        return error_set(err, "'gauge_ns' needs one count for each variant");
    const json *values = json_get(line, "values");
    if (!json_is_object(values))
        return error_set(err, "'values' is missing");
    series_add_pair(series, &pair);
    series->spent_s = fmax(series->spent_s, pair.spent_s);
    JSON_EACH (metric, values) {
        if (!read_values(series_row(series, series->count - 1, json_key(metric)), series->sides,
                         metric))
            return error_set(err, "'%s' needs one amount for each variant", json_key(metric));
        if (series->column_count > MAX_METRICS)
            return error_set(err, "more than %d metrics", MAX_METRICS);
        if (series->count * series->sides * series->column_count > max_values)
            break;
    }
    return series->count * series->sides * series->column_count <= max_values ||
           error_set(err, "most lines lack most of the metrics, as those of no study do");
}

/* Each of these moves *@at past what it expects, or sets it to NULL for good. */
static void skip_text(const char **at, const char *text)
{
    while (*at && *text)
        *at = **at == *text++ ? *at + 1 : NULL;
}

static void skip_name(const char **at, const char *name)
{
    for (; *at && *name; name++)
        *at = **at == *name && *name != '"' && *name != '\\' ? *at + 1 : NULL;
}

static double scan_count(const char **at)
{
    uint64_t count = 0;
    size_t digits = 0;
    for (; *at && (*at)[digits] >= '0' && (*at)[digits] <= '9'; digits++)
        count = 10 * count + (uint64_t)((*at)[digits] - '0');
    *at = digits && digits <= 15 ? *at + digits : NULL;
    return (double)count;
}

/* "[1,null]" */
static void scan_row(const char **at, double *row, size_t sides)
{
    for (size_t side = 0; side < sides; side++) {
        skip_text(at, side ? "," : "[");
        bool absent = *at && **at == 'n';
        skip_text(at, absent ? "null" : "");
        row[side] = absent ? NAN : scan_count(at);
    }
    skip_text(at, "]");
}

/* Returns whether a row stands there, after @key. */
static bool scan_optional_row(const char **at, const char *key, double *row, size_t sides)
{
    const char *after = *at;
    skip_text(&after, key);
    if (!after)
        return false;
    *at = after;
    scan_row(at, row, sides);
    return true;
}

char *sample_line_usual_name(const char *line)
{
    skip_text(&line, "{\"workload\":\"");
    return line ? xstrndup(line, strcspn(line, "\"")) : NULL;
}

bool sample_line_add_usual(struct series *series, const char *workload, const char *line)
{
    double order[MAX_SIDES], offsets[MAX_SIDES], gauges[MAX_SIDES], rows[32][MAX_SIDES];
    const char *at = series->count && series->column_count <= COUNT_OF(rows) ? line : NULL;
    skip_text(&at, "{\"workload\":\"");
    skip_name(&at, workload);
    skip_text(&at, "\",\"round\":");
    double number = scan_count(&at);
    skip_text(&at, ",\"layout\":");
    double layout = scan_count(&at);
    skip_text(&at, ",\"order\":");
    scan_row(&at, order, series->sides);
    skip_text(&at, ",\"spent_ms\":");
    double spent_ms = scan_count(&at);
    bool has_offsets = scan_optional_row(&at, ",\"offsets\":", offsets, series->sides);
    bool gauged = scan_optional_row(&at, ",\"gauge_ns\":", gauges, series->sides);
    for (size_t i = 0; at && i < series->column_count; i++) {
        skip_text(&at, i ? ",\"" : ",\"values\":{\"");
        skip_name(&at, series->columns[i].metric);
        skip_text(&at, "\":");
        scan_row(&at, rows[i], series->sides);
    }
    skip_text(&at, "}}\n");
    struct pair pair = {.spent_s = spent_ms / 1e3};
    if (!at || !series->column_count || number != (double)series->count ||
        !set_layout(&pair, series, layout) || !set_order(&pair, series->sides, order) ||
        (has_offsets && !set_offsets(&pair, series->sides, offsets)) ||
        (gauged && !set_counts(pair.gauge_ns, series->sides, gauges, UINT32_MAX)))
        return false;
    series_add_pair(series, &pair);
    series->spent_s = fmax(series->spent_s, pair.spent_s);
    for (size_t i = 0; i < series->column_count; i++)
        memcpy(series->columns[i].values + (series->count - 1) * series->sides, rows[i],
               series->sides * sizeof(double));
    return true;
}
