#include "analysis/study/samples_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"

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
    if (series->pairs[row].has_own_turn)
        json_set(line, "turn_us", json_number(series->pairs[row].turn_us));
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

static bool set_turn(struct pair *pair, double turn_us)
{
    pair->has_own_turn = is_index(turn_us, UINT32_MAX);
    pair->turn_us = pair->has_own_turn ? (uint32_t)turn_us : 0;
    return pair->has_own_turn;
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

/* Adds the pair that any @line holds, unless the series would outgrow @max_values. */
static bool sample_line_add_json(struct series *series, const json *line, size_t max_values,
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
    const json *turn = json_get(line, "turn_us");
    if (turn && !set_turn(&pair, json_as_number(turn)))
        return error_set(err, "'turn_us' must be a count");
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

/* Returns whether @text stands there. */
static bool skip_optional_text(const char **at, const char *text)
{
    const char *after = *at;
    skip_text(&after, text);
    *at = after ? after : *at;
    return after != NULL;
}

/* Returns whether a row stands there, after @key. */
static bool scan_optional_row(const char **at, const char *key, double *row, size_t sides)
{
    if (!skip_optional_text(at, key))
        return false;
    scan_row(at, row, sides);
    return true;
}

/* Adds the pair of @line if it is @workload's and has the very form of its earlier ones.
 * This is ten times as fast as a JSON parser, which must take any line that it declines. */
static bool sample_line_add_usual(struct series *series, const char *workload, const char *line)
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
    bool has_turn = skip_optional_text(&at, ",\"turn_us\":");
    double turn_us = has_turn ? scan_count(&at) : 0;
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
        (has_turn && !set_turn(&pair, turn_us)) ||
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

enum {
    MAX_LINE_MIB = 4,
    MAX_DAMAGE_MIB = 256,
    MIN_LINE_BYTES = 50,
    /* Beyond one value for each byte of the file. fpab's own lines take five bytes or more. */
    SPARE_VALUES = 1 << 18,
};

struct samples_reader {
    struct target_record *target;
    struct index places; /* of its workloads */
    size_t read_bytes;
    size_t damaged_bytes;
    size_t unexplained_bytes; /* of those: no gap has been put down to them yet */
    bool in_damage;           /* no whole line has followed it yet */
    size_t values;            /* that the series hold */
};

static size_t size_of(const struct series *series)
{
    return series->count * series->sides * series->column_count;
}

/* Fills the gap before pair @number, which is on @layout, with pairs on the layouts due. */
static void add_lost(struct samples_reader *reader, struct workload_record *workload, double number,
                     double layout)
{
    struct series *series = &workload->series;
    double gap = number - (double)series->count, each = (double)workload->pairs_per_layout;
    if (!(gap > 0 && gap * MIN_LINE_BYTES <= (double)reader->unexplained_bytes) || !(each > 0) ||
        !(layout >= 0 && layout < UINT32_MAX) ||
        gap * (double)(series->sides * series->column_count) > (double)reader->read_bytes)
        return;
    reader->unexplained_bytes -= (size_t)gap * MIN_LINE_BYTES;
    /* If the last of the default link's are among them, there was an even number of those. */
    double fixed = (double)series_count(series, false);
    if (!series_count(series, true))
        fixed = layout > 0 ? fmax(fixed, 2 * floor((number - (layout - 1) * each) / 2)) : number;
    while ((double)series->count < number) {
        double due = floor(((double)series->count - fixed) / each) + 1;
        /* A workload may have skipped layouts. */
        uint32_t last = series->count ? series->pairs[series->count - 1].layout : DEFAULT_LAYOUT;
        double least = last + (last && fmod((double)series->count - fixed, each) == 0);
        struct pair pair = {.layout = (uint32_t)fmax(fmin(fmax(due, least), layout), last),
                            .lost = true};
        for (size_t side = 0; side < series->sides; side++)
            pair.order[side] = (uint8_t)side;
        series_add_pair(series, &pair);
    }
}

static bool add_line(struct samples_reader *reader, const char *text, struct error *err)
{
    struct workload_record *workloads = reader->target->workloads;
    const char *start = text_after(text, "{\"workload\":\"");
    AUTO_FREE char *usual = start ? xstrndup(start, strcspn(start, "\"")) : NULL;
    size_t place = usual ? index_get(&reader->places, usual) : NOT_INDEXED;
    if (place != NOT_INDEXED && sample_line_add_usual(&workloads[place].series, usual, text))
        return true;
    AUTO_JSON json *line = NULL;
    if (!json_parse(text, &line, err))
        return false;
    const char *name = json_as_string(json_get(line, "workload"));
    place = name ? index_get(&reader->places, name) : NOT_INDEXED;
    if (place == NOT_INDEXED)
        return error_set(err, "a sample of a workload that the target's record does not list");
    struct series *series = &workloads[place].series;
    size_t before = size_of(series), room = reader->read_bytes + SPARE_VALUES - reader->values;
    add_lost(reader, &workloads[place], json_as_number(json_get(line, "round")),
             json_as_number(json_get(line, "layout")));
    bool ok = sample_line_add_json(series, line, before + room, err);
    reader->values += size_of(series) - before;
    return ok;
}

/* No line of JSON holds such a byte. */
static bool is_damage(char byte)
{
    return ((unsigned char)byte < ' ' && !(byte && strchr("\t\r\n", byte))) || byte == '\xff';
}

/* Whole lines can stand before, between and after the bytes that are damage. */
static void salvage(struct samples_reader *reader, char *line, size_t length)
{
    reader->damaged_bytes += length;
    reader->unexplained_bytes += length;
    reader->in_damage = true;
    for (size_t start = 0, end = 0; end <= length; end++) {
        if (end < length && !is_damage(line[end]))
            continue;
        line[end] = '\0';
        struct error cut; /* a piece that is no whole line is part of the damage */
        if (end > start && text_starts_with(line + start, "{\"workload\""))
            add_line(reader, line + start, &cut);
        start = end + 1;
    }
}

static bool read_line(struct samples_reader *reader, FILE *file, char *line, struct error *err)
{
    size_t length = strlen(line);
    bool whole = length && line[length - 1] == '\n';
    if (!whole)
        length = (size_t)ftello(file) - reader->read_bytes;
    reader->read_bytes += length;
    if (whole && add_line(reader, line, err)) {
        reader->in_damage = false;
        return true;
    }
    bool damaged = reader->in_damage;
    for (size_t i = 0; i < length && !damaged; i++)
        damaged = is_damage(line[i]);
    if (damaged && reader->damaged_bytes >> 20 < MAX_DAMAGE_MIB) {
        salvage(reader, line, length);
        return true;
    }
    return !whole &&
           (feof(file) || ferror(file) ||
            error_set(err,
                      "the line holds more than %d MiB, or the file more than %d MiB of damage",
                      MAX_LINE_MIB, MAX_DAMAGE_MIB));
}

bool samples_file_load(struct target_record *target, const char *path, struct error *err)
{
    if (!path_exists(path))
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    AUTO_FREE char *line = xrealloc(NULL, MAX_LINE_MIB << 20, 1);
    struct samples_reader reader = {.target = target};
    for (size_t i = target->workload_count; i-- > 0;)
        index_set(&reader.places, target->workloads[i].name, i);
    bool ok = true;
    for (size_t number = 1; ok && fgets(line, MAX_LINE_MIB << 20, file); number++)
        ok = read_line(&reader, file, line, err) || error_context(err, "%s:%zu", path, number);
    if (ok && ferror(file))
        ok = error_errno(err, "cannot read %s", path);
    fclose(file);
    index_release(&reader.places);
    if (reader.damaged_bytes)
        strlist_add(&target->damaged_files, path_base(path));
    return ok;
}
