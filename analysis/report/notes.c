#include "analysis/report/notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/findings/cost.h"
#include "analysis/study/factorial.h"

struct note {
    char *text;
    struct strlist subjects;
    bool is_failure;
};

struct notebook {
    struct note *notes;
    size_t count;
};

/* Takes @text over. */
static struct note *jot(struct notebook *book, const char *subject, char *text)
{
    struct note *note = NULL;
    for (size_t i = 0; i < book->count && !note; i++)
        if (text_equal(book->notes[i].text, text))
            note = &book->notes[i];
    if (!note)
        note = ARRAY_PUSH(book->notes, book->count);
    string_replace(&note->text, text);
    if (!note->subjects.count ||
        !text_equal(note->subjects.items[note->subjects.count - 1], subject))
        strlist_add(&note->subjects, subject);
    return note;
}

const char *notes_why_no_figure(const struct comparison *comparison)
{
    const struct workload_record *workload = comparison->workload;
    if (!isnan(comparison->figure.interval.change_pct))
        return NULL;
    if (workload_has_failed(workload, comparison->target) &&
        (workload->failure || comparison->target->failure))
        return workload->failure ? workload->failure : comparison->target->failure;
    if (workload->proof == PROOF_INVALID && workload->proof_reason)
        return workload->proof_reason;
    return comparison->has_zeros ? "it was zero in some runs, so it has no ratio" : "not measured";
}

static void note_absences(struct notebook *book, const char *subject,
                          const struct workload_record *workload)
{
    for (size_t i = 0; i < workload->absent_count; i++) {
        const char *reason = workload->absent[i].reason;
        AUTO(strlist) metrics = {0};
        for (size_t j = 0; j < workload->absent_count; j++)
            if (text_equal(workload->absent[j].reason, reason))
                strlist_add(&metrics, workload->absent[j].metric);
        AUTO_FREE char *names = strlist_join(&metrics, ", ");
        jot(book, subject, xasprintf("not counted: %s (%s)", names, reason));
    }
}

static void note_method(struct notebook *book, const char *subject,
                        const struct workload_record *workload, const struct plan *plan)
{
    if (workload->unpaired)
        jot(book, subject,
            xstrdup("unpaired: the interval takes the runs as independent, and cannot see what "
                    "changed on the machine between the two sets"));
    if (workload->state != WORKLOAD_DONE)
        jot(book, subject, xstrdup("unfinished: repeat the command with --resume"));
    if (workload->proof == PROOF_UNPROVEN && workload->proof_reason)
        jot(book, subject, xasprintf("unproven: %s", workload->proof_reason));
    if (workload->single_layout)
        jot(book, subject,
            xasprintf("single layout (%s): the interval leaves out the luck of the "
                      "link, which can outweigh the flag",
                      workload->single_layout));
    if (workload->schedule == SCHEDULE_SEQUENTIAL && workload->schedule_reason)
        jot(book, subject, xasprintf("sequential pairs: %s", workload->schedule_reason));
    bool timed_out = workload->stopped_by == STOP_TIME && !workload->doublings;
    if (timed_out && plan->pairs)
        jot(book, subject, xstrdup("the time limit came before the last pair"));
    else if (timed_out)
        jot(book, subject,
            xasprintf("the time limit came before +/-%g points was assured", plan->precision_pct));
    for (size_t i = 0; i < workload->warnings.count; i++)
        jot(book, subject, xstrdup(workload->warnings.items[i]));
    note_absences(book, subject, workload);
    if (workload->doublings)
        jot(book, subject,
            xstrdup("extended after its result was seen, which only the intervals of 'fpab decide' "
                    "allow for"));
    if (workload->profile && cost_rebuilt_pct(workload->profile) < MIN_REBUILT_PCT)
        jot(book, subject,
            xasprintf("only %.0f%% of its time is in rebuilt code, so the result says little about "
                      "the package",
                      cost_rebuilt_pct(workload->profile)));
}

static void note_comparison(struct notebook *book, const struct comparison *comparison,
                            const struct plan *plan)
{
    const struct figure *figure = &comparison->figure;
    AUTO_FREE char *subject =
        xasprintf("%s/%s", comparison->target->name, comparison->workload->name);
    if (figure->verdict == VERDICT_INVALID) {
        jot(book, subject, xstrdup(notes_why_no_figure(comparison)))->is_failure = true;
        return;
    }
    if (comparison->has_zeros)
        jot(book, subject,
            xasprintf("%s: %s", comparison->metric, notes_why_no_figure(comparison)));
    if (comparison->workload->unpaired && isnan(figure->interval.low_pct))
        jot(book, subject,
            xstrdup("an interval needs at least three runs a side (repetitions, -count, or perf "
                    "stat with --append or --table)"));
    if (comparison->side == 1)
        note_method(book, subject, comparison->workload, plan);
}

static void note_more_pairs(struct strlist *notes, const struct findings *findings, size_t side)
{
    const struct plan *plan = &findings->study->plan;
    AUTO(strlist) needs = {0};
    for (size_t i = 0; i < findings->comparison_count; i++) {
        const struct comparison *at = &findings->comparisons[i];
        if (at->primary && at->side == side && !isnan(at->figure.more_pairs))
            strlist_take(&needs, xasprintf("%s/%s %.0f", at->target->name, at->workload->name,
                                           at->figure.more_pairs));
    }
    AUTO_FREE char *list = strlist_join(&needs, ", ");
    if (needs.count)
        strlist_take(notes, xasprintf("about this many more %s would settle '%s': %s",
                                      plan->imports.count ? "runs a side" : "pairs",
                                      plan->variants.items[side], list));
}

static void note_own_flags(struct strlist *notes, const struct target_record *target)
{
    if (!target->build_count || !target->builds[0].own_frame_flags.count)
        return;
    const struct strlist *flags = &target->builds[0].own_frame_flags;
    strlist_take(notes, xasprintf("%s: the package passes a frame-pointer flag of its own (%zu "
                                  "time%s, as in '%s'). fpab overrode it; a distribution's default "
                                  "would not take effect there",
                                  target->name, flags->count, flags->count == 1 ? "" : "s",
                                  flags->items[0]));
}

static void note_profiles(struct strlist *notes, const struct target_record *target)
{
    AUTO(strlist) counts = {0};
    for (size_t i = 0; i < target->build_count; i++)
        if (target->builds[i].profiled_functions)
            strlist_take(&counts,
                         xasprintf("%" PRIu64 " under '%s'", target->builds[i].profiled_functions,
                                   target->builds[i].variant));
    AUTO_FREE char *list = strlist_join(&counts, ", ");
    if (counts.count)
        strlist_take(
            notes, xasprintf("%s: functions with a profile from training: %s", target->name, list));
}

void notes_collect(struct strlist *notes, const struct findings *findings)
{
    const struct study *study = findings->study;
    struct notebook book = {0};
    size_t workloads = 0, measured = 0;
    for (size_t side = 1; side < study->plan.variants.count; side++)
        note_more_pairs(notes, findings, side);
    for (size_t i = 0; i < findings->comparison_count; i++)
        if (findings->comparisons[i].primary) {
            const struct comparison *at = &findings->comparisons[i];
            workloads += at->side == 1;
            measured += at->side == 1 && at->figure.verdict != VERDICT_INVALID;
            note_comparison(&book, &findings->comparisons[i], &study->plan);
        }
    for (size_t i = 0; i < book.count; i++) {
        struct note *note = &book.notes[i];
        AUTO_FREE char *subjects =
            workloads > 1 && note->subjects.count >= workloads ? xstrdup("all")
            : measured > 2 && note->subjects.count == measured && !note->is_failure
                ? xstrdup("all that ran")
                : strlist_join(&note->subjects, ", ");
        strlist_take(notes, xasprintf("%s: %s", subjects, note->text));
        free(note->text);
        strlist_release(&note->subjects);
    }
    free(book.notes);
    for (size_t i = 0; i < study->target_count; i++) {
        note_own_flags(notes, &study->targets[i]);
        note_profiles(notes, &study->targets[i]);
    }
    if (design_comparisons(&study->plan) > 1)
        strlist_take(
            notes,
            xasprintf(
                "the intervals are widened so that each workload's %zu comparisons hold together",
                design_comparisons(&study->plan)));
}
