#include "analysis/report/notes.h"

#include <stdlib.h>

#include "analysis/base/index.h"
#include "analysis/report/sentences.h"

/* The workloads of which one sentence holds. */
struct group {
    char *sentence;
    struct strlist labels;
    bool is_failure;
};

struct groups {
    struct group *items;
    size_t count;
    struct index places; /* by sentence */
};

static void groups_release(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].sentence);
        strlist_release(&groups->items[i].labels);
    }
    free(groups->items);
    index_release(&groups->places);
}

static void add_to_group(struct groups *groups, const struct note *note,
                         const struct workload_findings *workload)
{
    AUTO_FREE char *sentence = sentence_of(note);
    size_t place = index_get(&groups->places, sentence);
    if (place >= groups->count) {
        place = groups->count;
        index_set(&groups->places, sentence, place);
        ARRAY_PUSH(groups->items, groups->count)->sentence = xstrdup(sentence);
    }
    strlist_add(&groups->items[place].labels, workload->label);
    groups->items[place].is_failure |= workload->left_out;
}

static void add_of_workloads(struct strlist *sentences, const struct findings *findings)
{
    AUTO(groups) groups = {0};
    size_t all = findings->workload_count, measured = 0;
    for (size_t w = 0; w < all; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        measured += !workload->left_out;
        for (size_t i = 0; i < workload->notes.count; i++)
            add_to_group(&groups, &workload->notes.items[i], workload);
    }
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = &groups.items[i];
        AUTO_FREE char *subject =
            all > 1 && group->labels.count >= all ? xstrdup("all")
            : measured > 2 && group->labels.count == measured && !group->is_failure
                ? xstrdup("all that ran")
                : strlist_join(&group->labels, ", ");
        strlist_take(sentences, xasprintf("%s: %s", subject, group->sentence));
    }
}

/* @subject may be NULL. */
static void add_each(struct strlist *sentences, const struct notes *notes, const char *subject)
{
    for (size_t i = 0; i < notes->count; i++) {
        AUTO_FREE char *sentence = sentence_of(&notes->items[i]);
        strlist_take(sentences,
                     subject ? xasprintf("%s: %s", subject, sentence) : xstrdup(sentence));
    }
}

struct strlist notes_as_sentences(const struct findings *findings)
{
    struct strlist sentences = {0};
    add_each(&sentences, &findings->advice, NULL);
    add_of_workloads(&sentences, findings);
    for (size_t t = 0; t < findings->target_count; t++)
        add_each(&sentences, &findings->targets[t].notes, findings->targets[t].record->name);
    add_each(&sentences, &findings->notes, NULL);
    return sentences;
}

struct strlist threats_as_sentences(const struct findings *findings)
{
    struct strlist sentences = {0};
    for (size_t i = 0; i < findings->threats.count; i++)
        strlist_take(&sentences, sentence_of_threat(&findings->threats.items[i]));
    return sentences;
}

static void push_each(json *list, const struct notes *notes, const char *target,
                      const char *workload)
{
    for (const struct note *note = notes->items; note && note < notes->items + notes->count;
         note++) {
        AUTO_FREE char *sentence = sentence_of(note);
        json *item = json_push(list, json_object());
        json_set(item, "target", json_string(target));
        json_set(item, "workload", json_string(workload));
        json_set(item, "code", json_string(note->code));
        json_set(item, "cause_code", json_string(note_code(note->cause)));
        json_set(item, "text", json_string(sentence));
    }
}

json *notes_as_json(const struct findings *findings)
{
    json *list = json_array();
    push_each(list, &findings->advice, NULL, NULL);
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        push_each(list, &workload->notes, workload->target->name, workload->record->name);
    }
    for (size_t t = 0; t < findings->target_count; t++)
        push_each(list, &findings->targets[t].notes, findings->targets[t].record->name, NULL);
    push_each(list, &findings->notes, NULL, NULL);
    return list;
}

json *threats_as_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t i = 0; i < findings->threats.count; i++) {
        AUTO_FREE char *sentence = sentence_of_threat(&findings->threats.items[i]);
        json *item = json_push(list, json_object());
        json_set(item, "code", json_string(findings->threats.items[i].code));
        json_set(item, "text", json_string(sentence));
    }
    return list;
}
