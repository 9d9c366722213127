#include "harness/pair/trial.h"

#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"

char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own)
{
    const struct file_ops *files = &trial->sides->origin->files;
    char *name = files->name_file ? files->name_file(trial->sides, side, path) : NULL;
    *own = name != NULL;
    return name ? name : session_redact(trial->session, path);
}

bool trial_enter(const struct trial *trial, size_t lane, size_t draw, struct error *err)
{
    const struct file_ops *files = &trial->sides->origin->files;
    return !files->enter || files->enter(trial->sides, trial->number, lane, draw, err);
}

static void announce(const struct trial *trial, const struct note *note)
{
    AUTO_FREE char *sentence = sentence_for(note, trial->session->study.plan.by_measure);
    observer_note(trial->session->observer, "%s: %s", trial->label, text_or_unknown(sentence));
}

void trial_warn(const struct trial *trial, struct note *warning)
{
    struct notes *warnings = &trial->record->warnings;
    size_t before = warnings->count;
    notes_add(warnings, warning);
    if (warnings->count > before)
        announce(trial, &warnings->items[before]);
}

bool trial_lacks_metric(const struct trial *trial, const char *metric, const struct note *reason,
                        struct error *err)
{
    workload_record_absent(trial->record, metric, reason);
    if (!trial->session->study.plan.strict_counters && !text_equal(metric, trial->record->primary))
        return true;
    return note_fail(err,
                     note_because(NOTE(CODE_COUNTER_MISSING, "metric", metric), note_copy(reason)));
}

bool trial_check_proof(const struct trial *trial, struct error *err)
{
    AUTO(proof) proof = proof_of(&trial->session->study.plan, trial->target, trial->record);
    return proof.status != PROOF_INVALID || note_fail(err, note_copy(proof.reason));
}

bool trial_catch(const struct trial *trial, struct error *err)
{
    if (!err->note)
        return false;
    announce(trial, err->note);
    /* An invalid comparison stores no failure, because any reader derives it from the facts. */
    AUTO(proof) proof = proof_of(&trial->session->study.plan, trial->target, trial->record);
    bool invalid = proof.status == PROOF_INVALID && note_equal(proof.reason, err->note);
    trial->record->state = invalid ? WORKLOAD_DONE : WORKLOAD_FAILED;
    if (!invalid)
        note_replace(&trial->record->failure,
                     session_redact_note(trial->session, note_copy(err->note)));
    note_free_at(&err->note);
    return true;
}
