#include "analysis/study/released_sentences.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

/* The first pattern that fits gives the code. */
struct pattern {
    const char *glob;
    const char *code;
};

static const struct pattern failures[] = {
    {"its setup under '*", CODE_SETUP_FAILED},
    {"under '*, its own result cannot be read: *", CODE_RESULT_UNREADABLE},
    {"under '*", CODE_RUN_FAILED},
    {"cannot count *", CODE_COUNTER_MISSING},
    {"its library '*", CODE_LIBRARY_FAILED},
    {"the '*' build failed: *", CODE_BUILD_FAILED},
    {"no source from *", CODE_SOURCE_FAILED},
    {"its source has no debian/rules*", CODE_PACKAGING_UNUSABLE},
    {"its build dependencies are missing*", CODE_PACKAGING_UNUSABLE},
    {"cannot relink *", CODE_RELINK_FAILED},
    {"the total time ran out*", CODE_OUT_OF_TIME},
    {"shard * is missing", CODE_SHARD_MISSING},
    {0},
};

/* Verdicts that follow from the traces, and so can be reached again. */
static const struct pattern traced_verdicts[] = {
    {"*the builds do not differ as the variants say*", CODE_FLAG_HAD_NO_EFFECT},
    {"invalid: no rebuilt code ran*", CODE_NO_REBUILT_CODE},
    {"invalid: '*' loaded the system's *", CODE_SYSTEM_LIBRARY_LOADED},
    {"*two builds of '*' differ in their frames*", CODE_BUILDS_NOT_REPEATABLE},
    {"tracing is not allowed here*", CODE_TRACING_REFUSED},
    {"cannot tell for *", CODE_FRAMES_UNKNOWN},
    {0},
};

static const struct pattern other_verdicts[] = {
    {"invalid: the outputs of *", CODE_OUTPUTS_DIFFER},
    {"invalid: the training of *", CODE_TRAINING_MISSED},
    {"fpab did not build these commands", CODE_NOT_BUILT},
    {"imported from *", CODE_IMPORTED},
    {0},
};

static const struct pattern unknown_frames[] = {
    {"it is for *", CODE_OTHER_ARCHITECTURE},
    {"it is not linked*", CODE_NOT_LINKED},
    {"no function has unwind tables*", CODE_NO_UNWIND_TABLES},
    {"cannot read *", CODE_FILE_UNREADABLE},
    {0},
};

static const struct pattern schedules[] = {
    {"asked for", CODE_ASKED_FOR},
    {"a server cannot be stopped*", CODE_IS_SERVER},
    {"it times itself*", CODE_TIMES_ITSELF},
    {"some of its processes leave*", CODE_LEAVES_GROUP},
    {"it runs on several CPUs", CODE_SEVERAL_CPUS},
    {"its primary metric is distorted*", CODE_METRIC_DISTORTED},
    {"it waits for *", CODE_WAITS},
    {"the sides do not fit in memory*", CODE_TOO_LARGE_TOGETHER},
    {"it fails or prints something else*", CODE_BREAKS_TOGETHER},
    {"it failed in the pilot", CODE_FAILED_IN_PILOT},
    {"turns of * in the pilot", CODE_TURNS_SOUND},
    {"turns of *had no time*", CODE_TURNS_PROJECTED},
    {"turns of *cache", CODE_EVICTS_CACHE},
    {"turns of *clock", CODE_WORKS_BY_CLOCK},
    {0},
};

static const struct pattern single_layouts[] = {
    {"cannot relink *", CODE_RELINK_FAILED},
    {"--layouts off", CODE_LAYOUTS_OFF},
    {"ready commands cannot*", CODE_NOTHING_TO_RELINK},
    {"it is not known which programs ran", CODE_PROGRAMS_UNKNOWN},
    {"imported", CODE_LAYOUT_IMPORTED},
    {0},
};

static const struct pattern absences[] = {
    {"this machine has no such*", CODE_COUNTER_UNSUPPORTED},
    {"perf_event_open is refused*", CODE_COUNTER_FORBIDDEN},
    {"the kernel never scheduled*", CODE_COUNTER_NEVER_SCHEDULED},
    {"the counter was shared*", CODE_COUNTER_SHARED},
    {"the counter could not*", CODE_COUNTER_FAILED},
    {0},
};

static const struct pattern warnings[] = {
    {"lockstep was asked for*", CODE_LOCKSTEP_FORCED},
    {"the outputs differ*", CODE_OUTPUTS_UNCHECKED},
    {"resumed after a failure*", CODE_RESUMED_AFTER_FAILURE},
    {"it loads no shared library*", CODE_LIBRARY_NOT_LOADED},
    {"Rust's standard library*", CODE_RUST_LIBRARY_PREBUILT},
    {"it was trained on the very command*", CODE_TRAINED_ON_WORKLOAD},
    {"each side keeps its own *", CODE_INPUT_STAYS},
    {"left out, as only *", CODE_ONLY_IN_ONE_FILE},
    {0},
};

static const struct pattern uncounted[] = {
    {"--instructions on*", CODE_COUNTS_NOT_ASKED_FOR},
    {"install valgrind*", CODE_VALGRIND_MISSING},
    {"under Valgrind it *", CODE_VALGRIND_FAILED},
    {"Valgrind wrote no counts", CODE_VALGRIND_SILENT},
    {0},
};

/* Later lines quote a log, which could hold any words. */
static const char *code_of(const char *sentence, const struct pattern *patterns)
{
    AUTO_FREE char *line = xstrndup(sentence, MIN(strcspn(sentence, "\n"), 1000));
    while (patterns->glob && !text_fits(patterns->glob, line))
        patterns++;
    return patterns->code;
}

/* NULL unless @stored is a sentence. */
static struct note *note_of(const json *stored, const struct pattern *patterns)
{
    const char *sentence = json_as_string(stored);
    if (!sentence)
        return NULL;
    const char *code = code_of(sentence, patterns);
    struct note *note = NOTE(code ? code : CODE_OTHER);
    note->wording = xstrdup(sentence);
    return note;
}

static void fill(struct note **note, const json *object, const char *key,
                 const struct pattern *patterns)
{
    if (!*note)
        *note = note_of(json_get(object, key), patterns);
}

/* The stored verdict is kept only where it says more than the traces can. */
static void read_verdict(struct workload_record *workload, bool traced, const json *stored)
{
    const json *reason = json_get(stored, "proof_reason");
    const char *sentence = json_as_string(reason);
    int status = text_index(json_as_string(json_get(stored, "proof")), proof_status_names);
    bool follows = sentence && code_of(sentence, traced_verdicts);
    bool not_yet_judged = status <= PROOF_UNPROVEN && !sentence && !workload->side_count;
    if (not_yet_judged || (traced && (follows || status == PROOF_PROVEN)))
        return;
    workload->stated_proof = xcalloc(1, sizeof(*workload->stated_proof));
    *workload->stated_proof =
        (struct proof){(enum proof_status)MAX(status, PROOF_UNPROVEN),
                       note_of(reason, follows ? traced_verdicts : other_verdicts)};
}

static void read_workload(struct workload_record *workload, const json *stored)
{
    fill(&workload->failure, stored, "failure", failures);
    fill(&workload->schedule_reason, stored, "schedule_reason", schedules);
    fill(&workload->single_layout, stored, "single_layout", single_layouts);
    struct absence *absence = workload->absent;
    JSON_EACH (item, json_get(stored, "absent"))
        fill(&absence++->reason, item, "reason", absences);
    struct side_record *side = workload->sides;
    JSON_EACH (item, json_get(stored, "sides")) {
        struct object_record *object = side++->objects;
        JSON_EACH (mapped, json_get(item, "objects"))
            fill(&object++->census.unknown, json_get(mapped, "census"), "unknown", unknown_frames);
    }
    if (workload->warnings.count)
        return;
    JSON_EACH (item, json_get(stored, "warnings"))
        if (json_as_string(item))
            notes_add(&workload->warnings, note_of(item, warnings));
}

void released_read_target(struct target_record *target, const struct plan *plan, const json *stored)
{
    fill(&target->failure, stored, "failure", failures);
    struct workload_record *workload = target->workloads;
    JSON_EACH (item, json_get(stored, "workloads")) {
        read_workload(workload, item);
        if (!json_get(item, "stated_proof"))
            read_verdict(workload, workload_has_traces(workload, target, plan), item);
        workload++;
    }
}

void released_read_profile(struct profile *profile, const json *stored)
{
    fill(&profile->uncounted, stored, "uncounted", uncounted);
}
