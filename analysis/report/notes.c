#include "analysis/report/notes.h"

#include "analysis/render/remarks.h"
#include "analysis/wording/sentences.h"

/* A sentence is marked if it tells of a failure. */
static void add_of_workloads(struct strlist *sentences, const struct findings *findings)
{
    AUTO(remarks) groups = {0};
    size_t all = findings->workload_count, measured = 0;
    for (size_t w = 0; w < all; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        measured += !workload->left_out;
        for (size_t i = 0; i < workload->notes.count; i++)
            remarks_add(&groups, sentence_of(&workload->notes.items[i]), workload->label)->marked |=
                workload->left_out;
    }
    for (size_t i = 0; i < groups.count; i++) {
        const struct remark *group = &groups.items[i];
        AUTO_FREE char *subject =
            all > 1 && group->labels.count >= all ? xstrdup("all")
            : measured > 2 && group->labels.count == measured && !group->marked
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
        add_each(&sentences, &findings->targets[t].notes, findings->targets[t].label);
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
