/* A live audit for programs to read. */
#include "analysis/audit/culprits_output.h"
#include "analysis/render/csv_cells.h"
#include "analysis/wording/sentences.h"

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
    AUTO_FREE char *command = source ? culprits_measure_command(stacks, source) : NULL;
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
    strbuf_puts(
        out,
        "object,package,source,class,broken_pct,blocked_pct,hiding_pct,unjudged_pct,through_pct,"
        "sframe_broken_pct,dwarf_broken_pct\n");
    for (size_t i = 0; i < culprits->stacks->object_count; i++) {
        const struct object_harm *object = &culprits->objects[i];
        const struct harm *harm = &object->harm;
        const double shares[] = {harm->broken_pct,
                                 harm->lacking_pct,
                                 harm->hiding_pct,
                                 harm->unchecked_pct,
                                 harm->through_pct,
                                 object->stops_pct[UNWINDER_SFRAME],
                                 object->stops_pct[UNWINDER_DWARF]};
        csv_text(out, object->record->path);
        csv_text(out, object->record->package);
        csv_text(out, object->record->source);
        csv_text(out, object_kind_names[object->record->kind]);
        csv_numbers(out, shares, COUNT_OF(shares));
        csv_end_row(out);
    }
}
