#include "analysis/pooled/commands.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"

/* What `fpab measure` called every workload before it named them. */
#define UNNAMED "command"
enum { MAX_WORDS = 3, MAX_WORD_BYTES = 20, MAX_STEM_BYTES = 30 };

/* One study's workload of the package. */
struct result {
    struct sitting *sitting;
    const struct workload_record *record;
    size_t command; /* its place among the package's commands; NOT_INDEXED if it is none of them */
};

struct command {
    const struct workload_record *first;
    const char *given; /* the newest name that a study has for it */
    struct strlist words;
};

struct package {
    const char *name;
    struct result *results;
    size_t result_count;
    struct command *commands;
    size_t count;
};

static void package_release(struct package *package)
{
    for (size_t i = 0; i < package->count; i++)
        strlist_release(&package->commands[i].words);
    free(package->commands);
    free(package->results);
}

/* The first studies of `fpab measure` did not record that it made them. */
static bool is_by_measure(const struct result *result)
{
    const struct plan *plan = &result->sitting->study.plan;
    return plan->by_measure || (!plan->nightly && text_equal(result->record->name, UNNAMED) &&
                                plan->suites.count == 1 &&
                                text_equal(path_base(plan->suites.items[0]), DERIVED_SUITE_FILE));
}

static const char *text_of(const struct workload_record *record)
{
    return record->side_count ? record->sides->command : NULL;
}

/* A definition covers the files that its command names, but not those that `make` or `grep -r .`
 * finds in its folder. Other files alone prove nothing, since they may be a user's settings. */
static bool did_other_work(const struct workload_record *a, const struct workload_record *b)
{
    if (!a->input_marks || !b->input_marks || !a->side_count || !b->side_count ||
        text_equal(a->sides->output_sha256, b->sides->output_sha256))
        return false;
    for (int turn = 0; turn < 2; turn++) {
        const struct strlist *own = &(turn ? a : b)->input_marks->marks,
                             *other = &(turn ? b : a)->input_marks->marks;
        for (size_t i = 0; other->count && i < own->count; i++)
            if (!strlist_has(other, own->items[i]))
                return true;
    }
    return false;
}

/* Another --metric changes the definition too, but gives another view of the same work. */
static bool is_same_command(const struct workload_record *a, const struct workload_record *b)
{
    bool but_for_metric = a->primary && b->primary && !text_equal(a->primary, b->primary) &&
                          text_equal(text_of(a), text_of(b)) &&
                          text_equal(a->sides->output_sha256, b->sides->output_sha256);
    bool defined_alike = text_equal(a->definition_sha256, b->definition_sha256) &&
                         (a->definition_sha256 || text_equal(text_of(a), text_of(b)));
    return (defined_alike || but_for_metric) && !did_other_work(a, b);
}

static size_t find_command(const struct package *package, const struct workload_record *record)
{
    for (size_t i = 0; i < package->count; i++)
        if (is_same_command(package->commands[i].first, record))
            return i;
    return NOT_INDEXED;
}

/* The words of @record's command that can be part of a name, without their folders and dashes. */
static struct strlist plain_words(const struct workload_record *record)
{
    AUTO(strlist) all = {0};
    struct strlist plain = {0};
    strlist_split(&all, text_of(record) ? text_of(record) : "", " \t\n'\"|&;<>()");
    for (size_t i = 0; i < all.count; i++) {
        const char *word = path_base(all.items[i]);
        word += strspn(word, "-");
        if (strlen(word) <= MAX_WORD_BYTES && text_fits("[A-Za-z0-9]*([-A-Za-z0-9_.+])", word))
            strlist_add_unique(&plain, word);
    }
    return plain;
}

/* A study that `fpab run` made of a derived suite has the same command as the original. */
static void find_commands(struct package *package)
{
    struct result *end = package->results + package->result_count;
    for (const struct result *own = package->results; own < end; own++)
        if (is_by_measure(own) && find_command(package, own->record) == NOT_INDEXED)
            *ARRAY_PUSH(package->commands, package->count) =
                (struct command){own->record, UNNAMED, plain_words(own->record)};
    for (struct result *own = package->results; own < end; own++) {
        own->command = find_command(package, own->record);
        if (own->command != NOT_INDEXED && !text_equal(own->record->name, UNNAMED))
            package->commands[own->command].given = own->record->name;
    }
}

/* Whether the commands that have the name of @command all have this @word, and are several. */
static bool is_common(const struct package *package, const struct command *command,
                      const char *word)
{
    size_t namesakes = 0;
    for (const struct command *own = package->commands; own < package->commands + package->count;
         own++)
        if (text_equal(own->given, command->given)) {
            if (!strlist_has(&own->words, word))
                return false;
            namesakes++;
        }
    return namesakes > 1;
}

/* Its given name, or else its program, and then the first words that set it apart. */
static char *describe(const struct package *package, const struct command *command)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < package->count; i++)
        namesakes += text_equal(package->commands[i].given, command->given);
    bool unnamed = text_equal(command->given, UNNAMED) && command->words.count;
    if (package->count == 1 || (namesakes == 1 && !unnamed))
        return xstrdup(command->given);
    AUTO(strlist) parts = {0};
    strlist_take(&parts,
                 text_shorten(unnamed ? command->words.items[0] : command->given, MAX_STEM_BYTES));
    for (size_t i = unnamed; i < command->words.count && parts.count <= MAX_WORDS; i++)
        if (!is_common(package, command, command->words.items[i]))
            strlist_add(&parts, command->words.items[i]);
    return strlist_join(&parts, "-");
}

static void name_commands(const struct package *package)
{
    const struct result *end = package->results + package->result_count;
    AUTO(strlist) taken = {0};
    for (const struct result *own = package->results; own < end; own++)
        if (own->command == NOT_INDEXED)
            strlist_add_unique(&taken, own->record->name);
    for (size_t i = 0; i < package->count; i++) {
        AUTO_FREE char *stem = describe(package, &package->commands[i]);
        AUTO_FREE char *name = xstrdup(stem);
        for (size_t number = 2; strlist_has(&taken, name); number++)
            string_replace(&name, xasprintf("%s-%zu", stem, number));
        strlist_add(&taken, name);
        for (const struct result *own = package->results; own < end; own++)
            if (own->command == i && !text_equal(own->record->name, name))
                STRLIST_ADD(&own->sitting->renames, package->name, own->record->name, name);
    }
}

/* In a suite's history, an edited workload replaces the old one. */
static bool has_history(const struct package *package)
{
    for (size_t i = 0; i < package->result_count; i++)
        if (package->results[i].sitting->study.plan.nightly && !is_by_measure(&package->results[i]))
            return true;
    return false;
}

void commands_find_names(struct sitting *sittings, size_t count)
{
    AUTO_FREE struct package *packages = NULL;
    size_t package_count = 0;
    AUTO(index) places = {0};
    for (struct sitting *sitting = sittings; sitting < sittings + count; sitting++)
        for (size_t t = 0; t < sitting->study.target_count; t++) {
            const struct target_record *target = &sitting->study.targets[t];
            size_t place = index_get_or_set(&places, target->name, package_count);
            if (place >= package_count)
                ARRAY_PUSH(packages, package_count)->name = target->name;
            for (size_t w = 0; w < target->workload_count && !target_is_stand_in(target); w++)
                *ARRAY_PUSH(packages[place].results, packages[place].result_count) =
                    (struct result){sitting, &target->workloads[w], NOT_INDEXED};
        }
    for (size_t i = 0; i < package_count; i++) {
        if (!has_history(&packages[i])) {
            find_commands(&packages[i]);
            name_commands(&packages[i]);
        }
        package_release(&packages[i]);
    }
}

static void rename_workload(struct workload_record *record, const char *target,
                            const struct strlist *renames)
{
    for (size_t i = 0; i + 2 < renames->count; i += 3)
        if (text_equal(renames->items[i], target) &&
            text_equal(renames->items[i + 1], record->name)) {
            string_replace(&record->name, xstrdup(renames->items[i + 2]));
            return;
        }
}

void commands_rename(struct sitting *sitting)
{
    for (size_t t = 0; t < sitting->study.target_count; t++) {
        struct target_record *target = &sitting->study.targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            rename_workload(&target->workloads[w], target->name, &sitting->renames);
    }
}
