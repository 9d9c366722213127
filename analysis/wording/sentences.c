#include "analysis/wording/sentences.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/wording/wordings.h"

/* Adds @text up to @end with @note's details in it, and returns whether it had them all. */
static bool expand(struct strbuf *out, const char *text, const char *end, const struct note *note,
                   bool for_measure)
{
    bool complete = true;
    for (; text < end; text++) {
        if (*text == '[') {
            AUTO(strbuf) optional = {0};
            const char *close = strchr(text, ']');
            if (expand(&optional, text + 1, close, note, for_measure))
                strbuf_puts(out, strbuf_text(&optional));
            text = close;
        } else if (*text == '{') {
            AUTO_FREE char *name = xstrndup(text + 1, strcspn(text + 1, "}"));
            AUTO_FREE char *value = text_equal(name, "cause")
                                        ? sentence_for(note->cause, for_measure)
                                        : xstrdup(note_detail(note, name));
            strbuf_puts(out, text_or_unknown(value));
            complete &= value != NULL;
            text += strlen(name) + 1;
        } else {
            strbuf_putc(out, *text);
        }
    }
    return complete;
}

static const struct wording *find(const struct wording *wording, const struct note *note)
{
    while (wording->code && !note_is(note, wording->code))
        wording++;
    return wording->code ? wording : NULL;
}

/* A code of a later version has no @wording, and stands for itself. */
static char *word(const struct wording *wording, const struct note *note, bool for_measure)
{
    if (note->wording || !wording)
        return xstrdup(note->wording ? note->wording : note->code);
    struct strbuf out = {0};
    expand(&out, wording->text, wording->text + strlen(wording->text), note, for_measure);
    return strbuf_take(&out);
}

char *sentence_for(const struct note *note, bool for_measure)
{
    if (!note)
        return NULL;
    for_measure |= note->for_measure;
    const struct wording *wording = for_measure ? find(measure_wordings, note) : NULL;
    for (const struct wording_group *group = sentence_wordings; group->title && !wording; group++)
        wording = find(group->wordings, note);
    return word(wording, note, for_measure);
}

char *sentence_of(const struct note *note)
{
    return sentence_for(note, false);
}

char *sentence_brief(const struct note *note, size_t width)
{
    AUTO_FREE char *sentence = sentence_of(note);
    sentence[strcspn(sentence, "\n")] = '\0';
    return text_shorten(sentence, width);
}

char *sentence_of_threat(const struct note *note)
{
    return word(find(threat_wordings, note), note, false);
}

char *sentence_of_obstacle(const char *code)
{
    AUTO_NOTE struct note *note = NOTE(code);
    return word(find(obstacle_wordings, note), note, false);
}

void sentence_put(json *object, const char *key, const struct note *note)
{
    AUTO_FREE char *sentence = sentence_of(note);
    AUTO_FREE char *code_key = xasprintf("%s_code", key);
    json_set(object, key, json_string(sentence));
    json_set(object, code_key, json_string(note_code(note)));
}

struct sentence_group *sentence_groups_add(struct sentence_groups *groups, char *sentence,
                                           const char *subject)
{
    size_t place = index_get(&groups->places, sentence);
    if (place >= groups->count) {
        place = groups->count;
        index_set(&groups->places, sentence, place);
        ARRAY_PUSH(groups->items, groups->count)->sentence = sentence;
    } else {
        free(sentence);
    }
    strlist_add(&groups->items[place].subjects, subject);
    return &groups->items[place];
}

void sentence_groups_release(struct sentence_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].sentence);
        strlist_release(&groups->items[i].subjects);
    }
    free(groups->items);
    index_release(&groups->places);
}
