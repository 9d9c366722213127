#include <sys/param.h>

#include "analysis/audit/ranking_output.h"
#include "analysis/base/text.h"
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
        tables += ranking->packages[i].standing.unwind_tables == ANSWER_YES;
        sframe += ranking->packages[i].standing.sframe == ANSWER_YES;
    }
    sections_say(
        sections,
        "Frame pointers in %zu package%s: %zu yes, %zu no, %zu mixed, %zu unknown. Unwind "
        "tables are in all files of %zu, and SFrame in all of %zu. That is %zu program%s or "
        "librar%s, of %.1f MB.",
        ranking->count, plural(ranking->count), ranking->tally[ANSWER_YES],
        ranking->tally[ANSWER_NO], ranking->tally[ANSWER_MIXED], ranking->tally[ANSWER_UNKNOWN],
        tables, sframe, ranking->file_count, plural(ranking->file_count),
        ranking->file_count == 1 ? "y" : "ies", (double)ranking->bytes / 1e6);
}

static void add_policy(struct sections *sections, const struct ranking *ranking)
{
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < ranking->count; i++)
        if (ranking_violates(&ranking->packages[i]))
            strlist_add(&names, ranking->packages[i].record->name);
    AUTO_FREE char *violators = strlist_join_some(&names, NAMED);
    AUTO_FREE char *idle = strlist_join_some(&ranking->idle, NAMED);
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
    if (ranking->idle.count)
        sections_say(sections, "The policy permits %s, which has frame pointers or is not here.",
                     idle);
}

static char *caption_for(const char *text, size_t shown, size_t count)
{
    return shown < count ? xasprintf("%s These are the first %zu of %zu; --details lists all.",
                                     text, shown, count)
                         : xstrdup(text);
}

static void add_standing(struct table *table, const struct standing *standing)
{
    table_add_number(table, "%.0f",
                     answer_lacks(standing->frames) ? (double)standing->reused : NAN);
    table_add(table, "%zu", standing->loaded_by.files);
    STRLIST_ADD(&table->cells, answer_names[standing->unwind_tables],
                answer_names[standing->sframe]);
}

static void add_packages(struct sections *sections, const struct ranking *ranking, size_t rows)
{
    rows = MIN(rows, ranking->count);
    struct report_section *section = sections_add(
        sections, "llrrllrl",
        caption_for(
            "Packages, worst first: by the functions that reuse the frame-pointer register, "
            "times the files here that load them.",
            rows, ranking->count));
    struct table *table = &section->table;
    section->searchable = true;
    STRLIST_ADD(&table->cells, "package", "frames", "reusing", "loaded by", "unwind tables",
                "SFrame", "files", ranking->has_policy ? "policy" : "source");
    for (const struct ranked_package *p = ranking->packages; p < ranking->packages + rows; p++) {
        table_add(table, "%s", p->record->name);
        table_add(table, "%s", answer_names[p->standing.frames]);
        add_standing(table, &p->standing);
        table_add(table, "%zu", p->record->file_count);
        if (ranking->has_policy && answer_lacks(p->standing.frames))
            table_add(table, "%s", p->permitted ? "permitted" : "not permitted");
        else if (ranking->has_policy && p->unread)
            table_add(table, "%s", p->permitted ? "permitted" : "not judged");
        else if (!ranking->has_policy)
            table_add(table, "%s", p->record->source ? p->record->source : "-");
        table_end_row(table);
    }
}

static void add_files(struct sections *sections, const struct ranking *ranking,
                      const struct ranked_file *files, size_t rows)
{
    rows = MIN(rows, ranking->file_count);
    struct report_section *section = sections_add(
        sections, "llrrrllll", caption_for("Files, in the same order.", rows, ranking->file_count));
    struct table *table = &section->table;
    bool any_unknown = false;
    for (size_t i = 0; i < rows; i++)
        any_unknown |= files[i].why != NULL;
    section->searchable = true;
    STRLIST_ADD(&table->cells, "file", "frames", "framed", "reusing", "loaded by", "tables",
                "SFrame", "package", any_unknown ? "unknown as" : "");
    for (const struct ranked_file *file = files; file < files + rows; file++) {
        const struct census *census = &file->record->census;
        table_add(table, "%s", file->record->path);
        table_add(table, "%s", answer_names[file->standing.frames]);
        table_add_number(table, "%.0f", census->unknown ? NAN : (double)census->framed);
        add_standing(table, &file->standing);
        table_add(table, "%s", file->package->source ? file->package->name : "-");
        table_add(table, "%s", file->why ? note_code(file->why) : "");
    }
}

static void add_troubles(struct sections *sections, const struct ranking *ranking,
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
    add_troubles(&sections, ranking, files, rows);
    const struct ranked_package *worst = ranking->packages;
    if (answer_lacks(worst->standing.frames) && worst->record->source) {
        AUTO_FREE char *source = text_shell_word(worst->record->source);
        struct strlist *commands =
            &sections_add(&sections, "l",
                          xstrdup("To see which of them break a command's stacks, and what frame "
                                  "pointers in one would cost it:"))
                 ->commands;
        strlist_add(commands, "fpab audit --command 'COMMAND'");
        strlist_take(commands, xasprintf("fpab measure --rebuild %s -- COMMAND", source));
    }
    return sections;
}
