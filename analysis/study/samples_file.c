#include "analysis/study/samples_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/sample_line.h"

enum {
    MAX_LINE_MIB = 4,
    MAX_DAMAGE_MIB = 256,
    MIN_LINE_BYTES = 50,
    /* Beyond one value for each byte of the file. fpab's own lines take five bytes or more. */
    SPARE_VALUES = 1 << 18,
};

struct reader {
    struct target_record *target;
    struct index places; /* of its workloads */
    size_t read_bytes;
    size_t damaged_bytes;
    size_t unexplained_bytes; /* of those: no gap has been put down to them yet */
    bool in_damage;           /* no whole line has followed it yet */
    size_t values;            /* that the series hold */
};

static void reader_release(struct reader *reader)
{
    index_release(&reader->places);
}

static size_t size_of(const struct series *series)
{
    return series->count * series->sides * series->column_count;
}

/* Fills the gap before pair @number, which is on @layout, with pairs on the layouts due. */
static void add_lost(struct reader *reader, struct workload_record *workload, double number,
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

static bool add_line(struct reader *reader, const char *text, struct error *err)
{
    struct workload_record *workloads = reader->target->workloads;
    AUTO_FREE char *usual = sample_line_usual_name(text);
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
static void salvage(struct reader *reader, char *line, size_t length)
{
    reader->damaged_bytes += length;
    reader->unexplained_bytes += length;
    reader->in_damage = true;
    for (size_t start = 0, end = 0; end <= length; end++) {
        if (end < length && !is_damage(line[end]))
            continue;
        line[end] = '\0';
        struct error cut;
        if (end > start && text_starts_with(line + start, "{\"workload\""))
            add_line(reader, line + start, &cut);
        start = end + 1;
    }
}

static bool read_line(struct reader *reader, FILE *file, char *line, struct error *err)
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
    AUTO(reader) reader = {.target = target};
    for (size_t i = target->workload_count; i-- > 0;)
        index_set(&reader.places, target->workloads[i].name, i);
    bool ok = true;
    for (size_t number = 1; ok && fgets(line, MAX_LINE_MIB << 20, file); number++)
        ok = read_line(&reader, file, line, err) || error_context(err, "%s:%zu", path, number);
    if (ok && ferror(file))
        ok = error_errno(err, "cannot read %s", path);
    fclose(file);
    if (reader.damaged_bytes)
        strlist_add(&target->damaged_files, path_base(path));
    return ok;
}
