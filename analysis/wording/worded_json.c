#include "analysis/wording/worded_json.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/wording/sentences.h"

#define SUFFIX "_note"

static json *sentence_json(const json *stored, bool for_measure)
{
    struct note note = {0};
    struct error is_null; /* A stored null is no note, and gets a null sentence. */
    AUTO_FREE char *sentence = record_from_json(&note_type, &note, stored, &is_null)
                                   ? sentence_for(&note, for_measure)
                                   : NULL;
    record_release(&note_type, &note);
    return json_string(sentence);
}

/* Each KEY_note, be it one note or a list, gets a KEY that says the same in words. */
static void add_sentences(json *parent, bool for_measure)
{
    JSON_EACH (member, parent) {
        const char *key = json_key(member);
        if (!key || !text_ends_with(key, SUFFIX)) {
            add_sentences((json *)member, for_measure);
            continue;
        }
        AUTO_FREE char *plain = xstrndup(key, strlen(key) - strlen(SUFFIX));
        json *words = json_is_array(member) ? json_array() : sentence_json(member, for_measure);
        JSON_EACH (item, json_is_array(member) ? member : NULL)
            json_push(words, sentence_json(item, for_measure));
        json_set(parent, plain, words);
    }
}

json *target_worded_json(const struct plan *plan, const struct target_record *target)
{
    json *object = record_to_json(&target_record_type, target);
    add_sentences(object, plan->by_measure);
    const struct workload_record *workload = target->workloads;
    JSON_EACH (item, json_get(object, "workloads")) {
        AUTO(proof) proof = proof_of(plan, target, workload++);
        if (proof.reason)
            proof.reason->for_measure = plan->by_measure;
        json_set((json *)item, "proof", json_string(proof_status_names[proof.status]));
        sentence_put((json *)item, "proof_reason", proof.reason);
    }
    return object;
}

json *profile_worded_json(const struct profile *profile)
{
    json *object = record_to_json(&profile_type, profile);
    add_sentences(object, false);
    return object;
}
