#include <inttypes.h>
#include <sys/param.h>

#include "analysis/audit/culprits_output.h"
#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/report/phrases.h"
#include "analysis/wording/sentences.h"

enum { NAMED_STOPS = 2, FEW_SAMPLES = 200 };
/* A share that is worth a remark. */
static const double notable_pct = 1;

static const char *const kind_remarks[OBJECT_KINDS] = {
    [OBJECT_GENERATED] = "generated code. It has no unwind tables, so only its own frame pointers "
                         "lead through it, and no flag of a package's build governs those",
    [OBJECT_VDSO] = "the vDSO, which is built with the kernel",
    [OBJECT_DELETED] =
        "files that were deleted or replaced after they were mapped. They are charged "
        "to no package: restart the process",
    [OBJECT_OTHER_NAMESPACE] = "files of another mount namespace, such as a container's. They are "
                               "charged to no package: run the audit in there",
    [OBJECT_UNREADABLE] = "code whose file cannot be found or read",
};

char *culprits_measure_command(const struct stacks *stacks, const char *sources)
{
    AUTO_FREE char *list = text_shell_word(sources);
    AUTO_FREE char *command =
        stacks->command ? text_shell_word(stacks->command) : xstrdup("COMMAND");
    return xasprintf("fpab measure --rebuild %s -- %s", list, command);
}

static void add_subject(struct sections *sections, const struct culprits *culprits)
{
    const struct stacks *stacks = culprits->stacks;
    AUTO_FREE char *what = stacks->subject == SUBJECT_COMMAND ? xstrdup("the command")
                           : stacks->subject == SUBJECT_SYSTEM
                               ? xstrdup("the whole system")
                               : xasprintf("process %" PRIu64 " and its descendants", stacks->pid);
    if (stacks->samples)
        sections_say(sections,
                     "%" PRIu64 " stacks of %s, in %.1f s: user space, by %s at %" PRIu64
                     " Hz. %.1f%% of the samples were lost.%s",
                     stacks->samples, what, stacks->seconds, stacks->event, stacks->frequency,
                     culprits->lost_pct,
                     stacks->samples < FEW_SAMPLES ? " Warning: that is few; sample for longer."
                                                   : "");
    else
        sections_say(sections,
                     "No stack of %s was sampled in %.1f s, as next to nothing ran in user "
                     "space. Give it work, and sample for longer.",
                     what, stacks->seconds);
    if (stacks->failure)
        sections_say(sections, "Warning: the command %s.", stacks->failure);
    if (stacks->cut_off)
        sections_say(sections, "The command had not finished, and was ended.");
}

static char *describe_stops(const struct culprits *culprits, size_t kind)
{
    AUTO(strlist) names = {0};
    AUTO(numbers) shares = {0};
    for (size_t i = 0; i < culprits->stacks->object_count; i++)
        numbers_add(&shares, culprits->objects[i].stops_pct[kind]);
    while (shares.count && names.count < NAMED_STOPS) {
        size_t most = numbers_largest(&shares);
        if (shares.items[most] < notable_pct)
            break;
        strlist_take(&names, text_shorten(path_base(culprits->objects[most].record->path), 20));
        shares.items[most] = 0;
    }
    return strlist_join(&names, ", ");
}

static void add_unwinders(struct sections *sections, const struct culprits *culprits)
{
    struct table *table = &sections_add(sections, "lrrrrrl",
                                        xstrdup("Stacks by each unwinder, in percent with 95% "
                                                "intervals. A whole one may skip a caller."))
                               ->table;
    STRLIST_ADD(&table->cells, "unwinder", "whole", "exact", "broken", "depth cap", "not judged",
                "breaks most in");
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        const struct unwinder_shares *shares = &culprits->unwinders[kind];
        AUTO_FREE char *stops = describe_stops(culprits, kind);
        table_add(table, "%s", unwinder_names[kind].title);
        strlist_take(&table->cells, phrase_share(&shares->whole));
        strlist_take(&table->cells, phrase_share(&shares->exact));
        table_add(table, "%.1f", shares->endings_pct[ENDING_BROKEN]);
        table_add(table, "%.1f", shares->endings_pct[ENDING_CAPPED]);
        table_add(table, "%.1f",
                  shares->endings_pct[ENDING_TRUNCATED] + shares->endings_pct[ENDING_UNCHECKED]);
        table_add(table, "%s", stops);
    }
}

static const char *describe_object(const struct object_harm *object)
{
    const struct stack_object *record = object->record;
    if (!record->was_read)
        return record->kind == OBJECT_GENERATED ? "keeps no frames" : "cannot be read";
    if (record->flag_changes)
        return "lacks frames";
    return object->harm.broken_pct + object->harm.lacking_pct + object->harm.hiding_pct > 0
               ? "has frames, or is assembly"
               : "lacks tables";
}

static void add_objects(struct sections *sections, const struct culprits *culprits, size_t rows)
{
    if (!culprits->culprit_count)
        return;
    AUTO_FREE char *more = rows < culprits->culprit_count
                               ? xasprintf(" These are the first %zu of %zu; --details lists all.",
                                           rows, culprits->culprit_count)
                               : xstrdup("");
    struct report_section *section = sections_add(
        sections, "llrrrrl",
        xasprintf(
            "Where walks by frame pointers end, in percent of all stacks. An object blocks those "
            "that it would break if no other did first, and hides callers in whole ones.%s",
            more));
    struct table *table = &section->table;
    section->searchable = true;
    STRLIST_ADD(&table->cells, "object", "package", "breaks", "blocks", "hides", "not judged",
                "why");
    for (size_t i = 0; i < MIN(rows, culprits->culprit_count); i++) {
        const struct object_harm *object = &culprits->objects[i];
        table_add(table, "%s", object->record->path);
        if (object->record->kind != OBJECT_FILE)
            table_add(table, "(%s)", object_kind_names[object->record->kind]);
        else
            table_add(table, "%s", object->record->package ? object->record->package : "-");
        table_add(table, "%.1f", object->harm.broken_pct);
        table_add(table, "%.1f", object->harm.lacking_pct);
        table_add(table, "%.1f", object->harm.hiding_pct);
        table_add(table, "%.1f", object->harm.unchecked_pct);
        table_add(table, "%s", describe_object(object));
    }
}

static void add_commands(struct sections *sections, const struct culprits *culprits)
{
    AUTO(strlist) commands = {0};
    bool has_own = false;
    for (size_t i = 0; i < culprits->first_few; i++) {
        const struct source_harm *source = culprits->steps[i].source;
        has_own |= !source->is_package;
        if (source->is_package)
            strlist_take(&commands, culprits_measure_command(culprits->stacks, source->name));
    }
    if (commands.count)
        strlist_extend(
            &sections_add(
                 sections, "l",
                 xstrdup(
                     "What frame pointers in each would cost, and likewise for any other source:"))
                 ->commands,
            &commands);
    if (has_own)
        sections_say(sections,
                     "'fpab measure' gives the cost for packages. For a file of none, 'fpab "
                     "init FOLDER' writes a suite from its source.");
}

static void add_steps(struct sections *sections, const struct culprits *culprits, size_t rows)
{
    double now_pct = culprits->unwinders[UNWINDER_FRAMES].whole.change_pct;
    for (size_t i = 0; i < culprits->unmet.count; i++)
        sections_say(sections, "Warning: no stack passes through '%s', which --rebuild names.",
                     culprits->unmet.items[i]);
    if (!culprits->first_few) {
        sections_say(sections,
                     "No rebuild of this system's files is predicted to gain as much as a point.");
        return;
    }
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < culprits->first_few; i++)
        strlist_add(&names, path_base(culprits->steps[i].source->name));
    AUTO_FREE char *list = strlist_join_some(&names, names.count);
    struct table *table =
        &sections_add(sections, "lrrrl",
                      xasprintf("Rebuilding %s with frame pointers would take you from %.0f%% to "
                                "%.0f%% of whole stacks. Each row is rebuilt with all above it.",
                                list, now_pct, culprits->steps[names.count - 1].whole_pct))
             ->table;
    STRLIST_ADD(&table->cells, "source", "breaks", "blocks", "then whole", "packages");
    for (size_t i = 0; i < MIN(culprits->step_count, rows); i++) {
        const struct source_harm *source = culprits->steps[i].source;
        AUTO_FREE char *packages = strlist_join_some(&source->packages, 3);
        table_add(table, "%s", source->name);
        table_add(table, "%.1f", source->harm.broken_pct);
        table_add(table, "%.1f", source->harm.lacking_pct);
        table_add(table, "%.1f", culprits->steps[i].whole_pct);
        table_add(table, "%s", source->is_package ? packages : "-");
    }
    if (culprits->unsure_pct >= notable_pct)
        sections_say(sections,
                     "Warning: that may be off by %.0f points, for the stacks that DWARF cannot "
                     "follow to their end.",
                     culprits->unsure_pct);
    add_commands(sections, culprits);
}

static void add_remarks(struct sections *sections, const struct culprits *culprits)
{
    const struct stacks *stacks = culprits->stacks;
    if (culprits->kinds[OBJECT_FILE].hiding_pct >= 10 * notable_pct)
        sections_say(sections,
                     "Warning: %.0f%% of the stacks count as whole, but lack callers that frame "
                     "pointers in the objects under 'hides' would show.",
                     culprits->kinds[OBJECT_FILE].hiding_pct);
    for (size_t kind = OBJECT_FILE + 1; kind < OBJECT_KINDS; kind++)
        if (culprits->kinds[kind].through_pct >= notable_pct)
            sections_say(sections, "%.0f%% of the stacks pass through %s.",
                         culprits->kinds[kind].through_pct, kind_remarks[kind]);
    for (size_t i = 0; i < stacks->object_count; i++) {
        const struct object_harm *object = &culprits->objects[i];
        AUTO_FREE char *why = sentence_of(object->record->sframe_refusal);
        if (why)
            sections_say(sections, "Warning: %s was not walked by SFrame, as %s.",
                         object->record->path, why);
        if (object->record->kind == OBJECT_DELETED && !object->record->was_read &&
            object->harm.through_pct >= notable_pct)
            sections_say(sections, "Reading the deleted %s takes CAP_CHECKPOINT_RESTORE.",
                         object->record->path);
    }
    if (stacks->hidden_processes)
        sections_say(sections,
                     "Warning: reading the mappings of %" PRIu64 " of the processes takes "
                     "CAP_SYS_PTRACE, so their stacks are not judged.",
                     stacks->hidden_processes);
    const double *truth = culprits->unwinders[UNWINDER_REFERENCE].endings_pct;
    if (truth[ENDING_TRUNCATED] >= notable_pct)
        sections_say(sections,
                     "Warning: the copy of %.0f%% of the stacks ends early, at the %" PRIu64
                     " bytes of --stack-sample-size or at a page that was never touched.",
                     truth[ENDING_TRUNCATED], stacks->stack_bytes);
    if (culprits->lost_pct > 10 * notable_pct)
        sections_say(sections,
                     "Warning: so many lost samples can bias the shares. Lower --frequency, "
                     "or raise 'ulimit -l'.");
    sections_say(sections, "SFrame and DWARF are walked in user space, on a copy of the stack.");
}

struct sections culprits_sections(const struct culprits *culprits, size_t rows)
{
    struct sections sections = {0};
    add_subject(&sections, culprits);
    if (!culprits->stacks->samples)
        return sections;
    add_unwinders(&sections, culprits);
    add_objects(&sections, culprits, rows);
    add_steps(&sections, culprits, rows);
    add_remarks(&sections, culprits);
    return sections;
}
