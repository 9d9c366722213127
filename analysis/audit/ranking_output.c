#include "analysis/audit/ranking_output.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/csv.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"

enum { NAMED = 12 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void add_summary(struct sections *sections, const struct ranking *ranking)
{
    size_t tables = 0, sframe = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        tables += ranking->packages[i].assessment.unwind_tables == ANSWER_YES;
        sframe += ranking->packages[i].assessment.sframe == ANSWER_YES;
    }
    sections_say(
        sections,
        "Frame pointers in %zu package%s: %zu yes, %zu no, %zu mixed, %zu unknown. Unwind "
        "tables are in all files of %zu, and SFrame in all of %zu. That is %zu program%s or "
        "librar%s, of %.1f MB.",
        ranking->count, plural(ranking->count), ranking->packages_by_answer[ANSWER_YES],
        ranking->packages_by_answer[ANSWER_NO], ranking->packages_by_answer[ANSWER_MIXED],
        ranking->packages_by_answer[ANSWER_UNKNOWN], tables, sframe, ranking->file_count,
        plural(ranking->file_count), ranking->file_count == 1 ? "y" : "ies",
        (double)ranking->bytes / 1e6);
}

static void add_policy(struct sections *sections, const struct ranking *ranking)
{
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < ranking->count; i++)
        if (ranking_violates(&ranking->packages[i]))
            strlist_add(&names, ranking->packages[i].record->name);
    AUTO_FREE char *violators = strlist_join_some(&names, NAMED);
    AUTO_FREE char *needless_opt_outs = strlist_join_some(&ranking->needless_opt_outs, NAMED);
    if (names.count)
        sections_say(sections,
                     "Not permitted to lack frame pointers: %s. Rebuild each, or list it or its "
                     "source under 'opted_out' in the policy.",
                     violators);
    else
        sections_say(sections, "No package is known to lack frame pointers without permission.");
    for (size_t i = 0, named = 0; i < ranking->count && named < NAMED; i++) {
        const struct ranked_package *package = &ranking->packages[i];
        AUTO_FREE char *why = ranking_is_unjudged(package) ? sentence_of(package->unread) : NULL;
        named += why != NULL;
        if (why)
            sections_say(sections, "%s may lack them, since a file of it cannot be judged: %s.",
                         package->record->name, why);
    }
    if (ranking->needless_opt_outs.count)
        sections_say(sections, "The policy permits %s, which has frame pointers or is not here.",
                     needless_opt_outs);
}

static void add_standing(struct table *table, const struct assessment *assessment)
{
    table_add_number(table, "%.0f",
                     answer_lacks(assessment->frames) ? (double)assessment->reused : NAN);
    table_add(table, "%zu", assessment->loaded_by.files);
    TABLE_ADD(table, answer_names[assessment->unwind_tables], answer_names[assessment->sframe]);
}

static void add_packages(struct sections *sections, const struct ranking *ranking, size_t rows)
{
    rows = MIN(rows, ranking->count);
    sections_caption(sections, "Packages, worst first: by the functions that reuse the "
                               "frame-pointer register, times the files here that load them.");
    struct table *table = sections_long_table(sections, "llrrllrl", rows, ranking->count);
    TABLE_ADD(table, "package", "frames", "reusing", "loaded by", "unwind tables", "SFrame",
              "files", ranking->has_policy ? "policy" : "source");
    for (const struct ranked_package *p = ranking->packages; p < ranking->packages + rows; p++) {
        TABLE_ADD(table, p->record->name, answer_names[p->assessment.frames]);
        add_standing(table, &p->assessment);
        table_add(table, "%zu", p->record->file_count);
        if (ranking->has_policy && answer_lacks(p->assessment.frames))
            TABLE_ADD(table, p->permitted ? "permitted" : "not permitted");
        else if (ranking->has_policy && p->unread)
            TABLE_ADD(table, p->permitted ? "permitted" : "not judged");
        else if (!ranking->has_policy)
            TABLE_ADD(table, p->record->source ? p->record->source : "-");
        table_end_row(table);
    }
}

static void add_files(struct sections *sections, const struct ranking *ranking,
                      const struct ranked_file *files, size_t rows)
{
    rows = MIN(rows, ranking->file_count);
    sections_caption(sections, "Files, in the same order.");
    struct table *table = sections_long_table(sections, "llrrrllll", rows, ranking->file_count);
    bool any_unknown = false;
    for (size_t i = 0; i < rows; i++)
        any_unknown |= files[i].why != NULL;
    TABLE_ADD(table, "file", "frames", "framed", "reusing", "loaded by", "tables", "SFrame",
              "package", any_unknown ? "unknown as" : "");
    for (const struct ranked_file *file = files; file < files + rows; file++) {
        const struct census *census = &file->record->census;
        TABLE_ADD(table, file->record->path, answer_names[file->assessment.frames]);
        table_add_number(table, "%.0f", census->unknown ? NAN : (double)census->framed);
        add_standing(table, &file->assessment);
        TABLE_ADD(table, file->package->source ? file->package->name : "-",
                  file->why ? note_code(file->why) : "");
    }
}

static void add_warnings(struct sections *sections, const struct ranking *ranking,
                         const struct ranked_file *files, size_t rows)
{
    size_t count = 0;
    for (const struct ranked_file *file = files; file < files + ranking->file_count; file++) {
        bool unreadable = note_is(file->why, CODE_FILE_UNREADABLE);
        AUTO_FREE char *why = sentence_of(unreadable ? file->why : file->record->sframe_refusal);
        if (why && count++ < rows)
            sections_say(sections, "Warning: %s is %s: %s", file->record->path,
                         unreadable ? "not judged" : "not checked for SFrame", why);
    }
    if (count > rows)
        sections_say(sections, "There are %zu more such files.", count - rows);
}

struct sections ranking_sections(const struct ranking *ranking, size_t rows)
{
    struct sections sections = {0};
    if (!ranking->count) {
        sections_say(&sections, "There is no program or shared library in ELF here.");
        return sections;
    }
    AUTO_FREE struct ranked_file *files = ranking_files(ranking);
    add_summary(&sections, ranking);
    if (ranking->has_policy)
        add_policy(&sections, ranking);
    add_packages(&sections, ranking, rows);
    add_files(&sections, ranking, files, rows);
    add_warnings(&sections, ranking, files, rows);
    const struct ranked_package *worst = ranking->packages;
    if (answer_lacks(worst->assessment.frames) && worst->record->source) {
        AUTO_FREE char *source = text_shell_word(worst->record->source);
        sections_caption(&sections, "To see which of them break a command's stacks, and what frame "
                                    "pointers in one would cost it:");
        sections_code(&sections,
                      "fpab audit --command 'COMMAND'\nfpab measure --rebuild %s -- COMMAND",
                      source);
    }
    return sections;
}

static const char *const count_keys[] = {"functions", "framed", "frameless",   "reused",
                                         "forced",    "bare",   "handwritten", "covered_pct"};

/* Sets one of the @counts for each of those keys. */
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

static void put_standing(json *item, const struct assessment *assessment)
{
    json_set(item, "frames", json_string(answer_names[assessment->frames]));
    json_set(item, "unwind_tables", json_string(answer_names[assessment->unwind_tables]));
    json_set(item, "sframe", json_string(answer_names[assessment->sframe]));
    json_set(item, "weight", json_number(assessment->weight));
    json_set(item, "loaded_by", json_number((double)assessment->loaded_by.files));
    json_set(item, "loaded_by_packages", json_number((double)assessment->loaded_by.other_packages));
}

static json *file_json(const struct ranked_file *file)
{
    const struct audited_file *record = file->record;
    json *item = json_object();
    json_set(item, "path", json_string(record->path));
    put_standing(item, &file->assessment);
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
    put_standing(item, &package->assessment);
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

static void add_csv_row(struct strbuf *out, const struct ranked_package *package,
                        const struct ranked_file *file, bool has_policy)
{
    const struct assessment *own = &file->assessment;
    const char *permitted = package->permitted ? "true" : "false";
    CSV_TEXTS(out, package->record->name, package->record->source, package->record->version,
              answer_names[package->assessment.frames], has_policy ? permitted : NULL,
              file->record->path, file->record->census.arch, answer_names[own->frames],
              note_code(file->why), answer_names[own->unwind_tables], answer_names[own->sframe]);
    CSV_NUMBERS(out, own->weight, (double)own->loaded_by.files);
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
    csv_texts(out, count_keys, COUNT_OF(count_keys));
    csv_end_row(out);
    for (size_t p = 0; p < ranking->count; p++)
        for (size_t i = 0; i < ranking->packages[p].record->file_count; i++)
            add_csv_row(out, &ranking->packages[p], &ranking->packages[p].files[i],
                        ranking->has_policy);
}
