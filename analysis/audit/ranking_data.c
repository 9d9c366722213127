/* An audit at rest for programs to read. */
#include "analysis/audit/ranking_output.h"
#include "analysis/render/csv_cells.h"
#include "analysis/wording/sentences.h"

static const char *const count_keys[] = {"functions", "framed", "frameless",   "reused",
                                         "forced",    "bare",   "handwritten", "covered_pct"};

/* For each of those keys. */
static void fill_counts(double *counts, const struct audited_file *file)
{
    const struct census *census = &file->census;
    const double known[COUNT_OF(count_keys)] = {
        (double)census_functions(census),
        (double)census->framed,
        (double)census->frameless,
        (double)census->reused,
        (double)file->signs.forced,
        (double)file->signs.bare,
        (double)file->signs.handwritten,
        fmin(round(100 * (double)file->signs.covered_bytes / (double)census->code_bytes), 100)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        counts[i] = census->unknown ? NAN : known[i];
}

static void put_standing(json *item, const struct standing *standing)
{
    json_set(item, "frames", json_string(answer_names[standing->frames]));
    json_set(item, "unwind_tables", json_string(answer_names[standing->unwind_tables]));
    json_set(item, "sframe", json_string(answer_names[standing->sframe]));
    json_set(item, "weight", json_number(standing->weight));
    json_set(item, "loaded_by", json_number((double)standing->loaded_by.files));
    json_set(item, "loaded_by_packages", json_number((double)standing->loaded_by.other_packages));
}

static json *file_json(const struct ranked_file *file)
{
    const struct audited_file *record = file->record;
    json *item = json_object();
    json_set(item, "path", json_string(record->path));
    put_standing(item, &file->standing);
    sentence_put(item, "unknown", file->why);
    json_set(item, "arch", json_string(record->census.arch));
    json_set(item, "bytes", json_number((double)record->bytes));
    double counts[COUNT_OF(count_keys)];
    fill_counts(counts, record);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_set(item, count_keys[i], json_number(counts[i]));
    json_set(item, "sframe_version",
             json_number(record->sframe_version ? (double)record->sframe_version : NAN));
    sentence_put(item, "sframe_refusal", record->sframe_refusal);
    return item;
}

static json *package_json(const struct ranked_package *package, bool has_policy)
{
    json *item = json_object();
    json_set(item, "name", json_string(package->record->name));
    json_set(item, "source", json_string(package->record->source));
    json_set(item, "version", json_string(package->record->version));
    json_set(item, "arch", json_string(package->record->arch));
    put_standing(item, &package->standing);
    json_set(item, "permitted", has_policy ? json_bool(package->permitted) : json_string(NULL));
    json *files = json_set(item, "files", json_array());
    for (size_t i = 0; i < package->record->file_count; i++)
        json_push(files, file_json(&package->files[i]));
    return item;
}

void ranking_json(struct strbuf *out, const struct ranking *ranking)
{
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "bytes", json_number((double)ranking->bytes));
    json_set(root, "packages_without_code", json_number((double)ranking->without_code));
    json *violations =
        json_set(root, "violations", ranking->has_policy ? json_array() : json_string(NULL));
    json *unjudged =
        json_set(root, "unjudged", ranking->has_policy ? json_array() : json_string(NULL));
    json *packages = json_set(root, "packages", json_array());
    for (size_t i = 0; i < ranking->count; i++) {
        json_push(packages, package_json(&ranking->packages[i], ranking->has_policy));
        if (ranking->has_policy && ranking_violates(&ranking->packages[i]))
            json_push(violations, json_string(ranking->packages[i].record->name));
        if (ranking->has_policy && ranking_is_unjudged(&ranking->packages[i]))
            json_push(unjudged, json_string(ranking->packages[i].record->name));
    }
    json_render(out, root);
}

static void add_row(struct strbuf *out, const struct ranked_package *package,
                    const struct ranked_file *file, bool has_policy)
{
    const struct standing *own = &file->standing;
    const char *const texts[] = {package->record->name,
                                 package->record->source,
                                 package->record->version,
                                 answer_names[package->standing.frames],
                                 !has_policy          ? NULL
                                 : package->permitted ? "true"
                                                      : "false",
                                 file->record->path,
                                 file->record->census.arch,
                                 answer_names[own->frames],
                                 note_code(file->why),
                                 answer_names[own->unwind_tables],
                                 answer_names[own->sframe]};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        csv_text(out, texts[i]);
    csv_numbers(out, (const double[]){own->weight, (double)own->loaded_by.files}, 2);
    double counts[COUNT_OF(count_keys)];
    fill_counts(counts, file->record);
    csv_numbers(out, counts, COUNT_OF(counts));
    csv_end_row(out);
}

void ranking_csv(struct strbuf *out, const struct ranking *ranking)
{
    strbuf_puts(out,
                "package,source,version,package_frames,permitted,path,arch,frames,unknown_code,"
                "unwind_tables,sframe,weight,loaded_by,");
    for (size_t i = 0; i < COUNT_OF(count_keys); i++)
        csv_text(out, count_keys[i]);
    csv_end_row(out);
    for (size_t p = 0; p < ranking->count; p++)
        for (size_t i = 0; i < ranking->packages[p].record->file_count; i++)
            add_row(out, &ranking->packages[p], &ranking->packages[p].files[i],
                    ranking->has_policy);
}
