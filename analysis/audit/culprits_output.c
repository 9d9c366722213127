#include "analysis/audit/culprits_output.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/render/csv.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { NAMED_STOPS = 2, FEW_SAMPLES = 200 };
/* A share that is worth mentioning. */
static const double notable_pct = 1;

static const char *const kind_descriptions[OBJECT_KINDS] = {
    [OBJECT_GENERATED] = "generated code. It has no unwind tables, so only its own frame pointers "
                         "lead through it, and no flag of a package's build governs those",
    [OBJECT_VDSO] = "the vDSO, which is built with the kernel",
    [OBJECT_DELETED] = "files that were deleted or replaced after they were mapped. They are "
                       "charged to no package: restart the process",
    [OBJECT_OTHER_NAMESPACE] = "files of another mount namespace, such as a container's. They are "
                               "charged to no package: run the audit in there",
    [OBJECT_UNREADABLE] = "code whose file cannot be found or read",
};

/* The command that measures what frame pointers in @sources, a list with commas, would cost. */
static char *measure_command(const struct stacks *stacks, const char *sources)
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

/* Names the objects in which most walks by the unwinder of this @kind break. */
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
    sections_caption(
        sections,
        "Stacks by each unwinder, in percent with 95%% intervals. A whole one may skip a caller.");
    struct table *table = sections_table(sections, "lrrrrrl");
    TABLE_ADD(table, "unwinder", "whole", "exact", "broken", "depth cap", "not judged",
              "breaks most in");
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        const struct unwinder_shares *shares = &culprits->unwinders[kind];
        AUTO_FREE char *stops = describe_stops(culprits, kind);
        TABLE_ADD(table, unwinder_names[kind].title, format_share(shares->whole).text,
                  format_share(shares->exact).text);
        table_add(table, "%.1f", shares->endings_pct[ENDING_BROKEN]);
        table_add(table, "%.1f", shares->endings_pct[ENDING_CAPPED]);
        table_add(table, "%.1f",
                  shares->endings_pct[ENDING_TRUNCATED] + shares->endings_pct[ENDING_UNCHECKED]);
        TABLE_ADD(table, stops);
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
    sections_caption(
        sections,
        "Where walks by frame pointers end, in percent of all stacks. An object blocks those that "
        "it would break if no other did first, and hides callers in whole ones.");
    struct table *table = sections_long_table(sections, "llrrrrl", rows, culprits->culprit_count);
    TABLE_ADD(table, "object", "package", "breaks", "blocks", "hides", "not judged", "why");
    for (size_t i = 0; i < MIN(rows, culprits->culprit_count); i++) {
        const struct object_harm *object = &culprits->objects[i];
        TABLE_ADD(table, object->record->path);
        if (object->record->kind != OBJECT_FILE)
            table_add(table, "(%s)", object_kind_names[object->record->kind]);
        else
            TABLE_ADD(table, object->record->package ? object->record->package : "-");
        table_add(table, "%.1f", object->harm.broken_pct);
        table_add(table, "%.1f", object->harm.lacking_pct);
        table_add(table, "%.1f", object->harm.hiding_pct);
        table_add(table, "%.1f", object->harm.unchecked_pct);
        TABLE_ADD(table, describe_object(object));
    }
}

static void add_commands(struct sections *sections, const struct culprits *culprits)
{
    AUTO(strlist) commands = {0};
    bool has_own = false;
    for (size_t i = 0; i < culprits->main_step_count; i++) {
        const struct source_harm *source = culprits->steps[i].source;
        has_own |= !source->is_package;
        if (source->is_package)
            strlist_take(&commands, measure_command(culprits->stacks, source->name));
    }
    AUTO_FREE char *lines = strlist_join(&commands, "\n");
    if (commands.count) {
        sections_caption(
            sections, "What frame pointers in each would cost, and likewise for any other source:");
        sections_code(sections, "%s", lines);
    }
    if (has_own)
        sections_say(sections,
                     "'fpab measure' gives the cost for packages. For a file of none, 'fpab "
                     "init FOLDER' writes a suite from its source.");
}

static void add_steps(struct sections *sections, const struct culprits *culprits, size_t rows)
{
    double now_pct = culprits->unwinders[UNWINDER_FRAMES].whole.change_pct;
    for (size_t i = 0; i < culprits->unseen_names.count; i++)
        sections_say(sections, "Warning: no stack passes through '%s', which --rebuild names.",
                     culprits->unseen_names.items[i]);
    if (!culprits->main_step_count) {
        sections_say(sections,
                     "No rebuild of this system's files is predicted to gain as much as a point.");
        return;
    }
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < culprits->main_step_count; i++)
        strlist_add(&names, path_base(culprits->steps[i].source->name));
    AUTO_FREE char *list = strlist_join_some(&names, names.count);
    sections_caption(sections,
                     "Rebuilding %s with frame pointers would take you from %.0f%% to "
                     "%.0f%% of whole stacks. Each row is rebuilt with all above it.",
                     list, now_pct, culprits->steps[names.count - 1].whole_pct);
    struct table *table = sections_table(sections, "lrrrl");
    TABLE_ADD(table, "source", "breaks", "blocks", "then whole", "packages");
    for (size_t i = 0; i < MIN(culprits->step_count, rows); i++) {
        const struct source_harm *source = culprits->steps[i].source;
        AUTO_FREE char *packages = strlist_join_some(&source->packages, 3);
        TABLE_ADD(table, source->name);
        table_add(table, "%.1f", source->harm.broken_pct);
        table_add(table, "%.1f", source->harm.lacking_pct);
        table_add(table, "%.1f", culprits->steps[i].whole_pct);
        TABLE_ADD(table, source->is_package ? packages : "-");
    }
    if (culprits->unsure_pct >= notable_pct)
        sections_say(sections,
                     "Warning: that may be off by %.0f points, for the stacks that DWARF cannot "
                     "follow to their end.",
                     culprits->unsure_pct);
    add_commands(sections, culprits);
}

static void add_caveats(struct sections *sections, const struct culprits *culprits)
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
                         culprits->kinds[kind].through_pct, kind_descriptions[kind]);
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
    const double *reference = culprits->unwinders[UNWINDER_REFERENCE].endings_pct;
    if (reference[ENDING_TRUNCATED] >= notable_pct)
        sections_say(sections,
                     "Warning: the copy of %.0f%% of the stacks ends early, at the %" PRIu64
                     " bytes of --stack-sample-size or at a page that was never touched.",
                     reference[ENDING_TRUNCATED], stacks->stack_bytes);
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
    add_caveats(&sections, culprits);
    return sections;
}

static void put(json *object, const char *key, double number)
{
    json_set(object, key, json_number(number));
}

static void put_harm(json *item, const struct harm *harm)
{
    put(item, "broken_pct", harm->broken_pct);
    put(item, "blocked_pct", harm->lacking_pct);
    put(item, "hiding_pct", harm->hiding_pct);
    put(item, "unjudged_pct", harm->unchecked_pct);
    put(item, "through_pct", harm->through_pct);
}

static void put_measure(json *item, const struct stacks *stacks, const char *source)
{
    AUTO_FREE char *command = source ? measure_command(stacks, source) : NULL;
    json_set(item, "measure", json_string(command));
}

static json *unwinder_json(const struct culprits *culprits, size_t kind)
{
    const struct unwinder_shares *shares = &culprits->unwinders[kind];
    json *item = json_object();
    json_set(item, "name", json_string(unwinder_names[kind].name));
    put(item, "whole_pct", shares->whole.change_pct);
    put(item, "whole_low_pct", shares->whole.low_pct);
    put(item, "whole_high_pct", shares->whole.high_pct);
    put(item, "exact_pct", shares->exact.change_pct);
    put(item, "broken_pct", shares->endings_pct[ENDING_BROKEN]);
    put(item, "capped_pct", shares->endings_pct[ENDING_CAPPED]);
    put(item, "truncated_pct", shares->endings_pct[ENDING_TRUNCATED]);
    put(item, "unjudged_pct", shares->endings_pct[ENDING_UNCHECKED]);
    json *stops = json_set(item, "stops", json_array());
    for (size_t i = 0; i < culprits->stacks->object_count; i++) {
        const struct object_harm *object = &culprits->objects[i];
        if (!(object->stops_pct[kind] > 0))
            continue;
        json *stop = json_push(stops, json_object());
        json_set(stop, "object", json_string(object->record->path));
        put(stop, "broken_pct", object->stops_pct[kind]);
        sentence_put(stop, "refusal",
                     kind == UNWINDER_SFRAME ? object->record->sframe_refusal : NULL);
    }
    return item;
}

static json *object_json(const struct object_harm *object, const struct stacks *stacks)
{
    const struct stack_object *record = object->record;
    json *item = json_object();
    json_set(item, "object", json_string(record->path));
    json_set(item, "package", json_string(record->package));
    json_set(item, "source", json_string(record->source));
    json_set(item, "class", json_string(object_kind_names[record->kind]));
    put_harm(item, &object->harm);
    json_set(item, "rebuild_helps", json_bool(record->kind == OBJECT_FILE && record->flag_changes));
    put_measure(item, stacks, record->source);
    return item;
}

static json *source_json(const struct source_harm *source)
{
    json *item = json_object();
    json_set(item, "source", json_string(source->name));
    json *packages = json_set(item, "packages", json_array());
    for (size_t i = 0; i < source->packages.count; i++)
        json_push(packages, json_string(source->packages.items[i]));
    put_harm(item, &source->harm);
    return item;
}

static void put_subject(json *root, const struct culprits *culprits)
{
    const struct stacks *stacks = culprits->stacks;
    json_set(root, "command", json_string(stacks->command));
    put(root, "pid", stacks->pid ? (double)stacks->pid : NAN);
    json_set(root, "command_failure", json_string(stacks->failure));
    json_set(root, "cut_off", json_bool(stacks->cut_off));
    json_set(root, "event", json_string(stacks->event));
    put(root, "frequency", (double)stacks->frequency);
    put(root, "stack_bytes", (double)stacks->stack_bytes);
    put(root, "seconds", stacks->seconds);
    put(root, "samples", (double)stacks->samples);
    put(root, "lost_pct", culprits->lost_pct);
    put(root, "hidden_processes", (double)stacks->hidden_processes);
}

void culprits_json(struct strbuf *out, const struct culprits *culprits)
{
    AUTO_JSON json *root = json_object();
    put(root, "format", 1);
    put_subject(root, culprits);
    json *list = json_set(root, "unwinders", json_array());
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        json_push(list, unwinder_json(culprits, kind));
    list = json_set(root, "culprits", json_array());
    for (size_t i = 0; i < culprits->culprit_count; i++)
        json_push(list, object_json(&culprits->objects[i], culprits->stacks));
    list = json_set(root, "sources", json_array());
    for (size_t i = 0; i < culprits->source_count; i++)
        json_push(list, source_json(&culprits->sources[i]));
    list = json_set(root, "classes", json_array());
    for (size_t kind = 0; kind < OBJECT_KINDS; kind++) {
        json *item = json_push(list, json_object());
        json_set(item, "class", json_string(object_kind_names[kind]));
        put_harm(item, &culprits->kinds[kind]);
    }
    put(root, "unsure_pct", culprits->unsure_pct);
    list = json_set(root, "rebuilds", json_array());
    for (size_t i = 0; i < culprits->step_count; i++) {
        const struct source_harm *source = culprits->steps[i].source;
        json *item = json_push(list, json_object());
        json_set(item, "source", json_string(source->name));
        put(item, "whole_pct", culprits->steps[i].whole_pct);
        put_measure(item, culprits->stacks, source->is_package ? source->name : NULL);
    }
    json_render(out, root);
}

void culprits_csv(struct strbuf *out, const struct culprits *culprits)
{
    strbuf_puts(out, "object,package,source,class,broken_pct,blocked_pct,hiding_pct,unjudged_pct,"
                     "through_pct,sframe_broken_pct,dwarf_broken_pct\n");
    for (size_t i = 0; i < culprits->stacks->object_count; i++) {
        const struct object_harm *object = &culprits->objects[i];
        const struct harm *harm = &object->harm;
        CSV_TEXTS(out, object->record->path, object->record->package, object->record->source,
                  object_kind_names[object->record->kind]);
        CSV_NUMBERS(out, harm->broken_pct, harm->lacking_pct, harm->hiding_pct, harm->unchecked_pct,
                    harm->through_pct, object->stops_pct[UNWINDER_SFRAME],
                    object->stops_pct[UNWINDER_DWARF]);
        csv_end_row(out);
    }
}
