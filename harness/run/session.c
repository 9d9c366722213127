#include "harness/run/session.h"

#include <math.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/policy/ruling.h"
#include "harness/build/build.h"
#include "harness/measure/machine.h"

/* Covers what decides the work that a run does, but not the limits on it. */
static bool hash_definition(char **hex, const struct workload *workload,
                            const struct target *target, struct error *err)
{
    AUTO_FREE char *env = strlist_join(&workload->env, "\n");
    const struct self_report *report = &workload->report;
    const char *const parts[] = {workload->run, workload->setup,  workload->input, workload->metric,
                                 env,           workload->server, report->name,    report->regex,
                                 report->json,  report->format};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash_add_text(&hash, parts[i]);
        if (target->dir && !recipe_hash_suite_files(&hash, parts[i], target->dir, err))
            return false;
    }
    hash_add(&hash, &workload->cpus, sizeof(workload->cpus));
    hash_add(&hash, &report->better, sizeof(report->better));
    *hex = hash_finish(&hash);
    return true;
}

static bool describe_workload(struct workload_record *record, const struct workload *workload,
                              const struct target *target, size_t sides, struct error *err)
{
    record->name = xstrdup(workload->name);
    record->about = xstrdup(workload->about);
    record->series.sides = sides;
    return hash_definition(&record->definition_sha256, workload, target, err);
}

bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, struct error *err)
{
    struct study *study = &session->study;
    *study = (struct study){
        .format = STUDY_FORMAT, .fpab_version = xstrdup(FPAB_VERSION), .plan = *plan};
    *plan = (struct plan){0};
    study->started = clock_stamp();
    machine_describe(&study->machine);
    for (size_t t = 0; t < suite->count; t++) {
        const struct target *target = &suite->targets[t];
        struct target_record *record = ARRAY_PUSH(study->targets, study->target_count);
        record->name = xstrdup(target->name);
        strlist_add(&study->plan.targets, target->name);
        for (size_t w = 0; w < target->workload_count; w++)
            if (!describe_workload(ARRAY_PUSH(record->workloads, record->workload_count),
                                   &target->workloads[w], target, study->plan.variants.count, err))
                return false;
    }
    return !dir || store_create(&session->store, dir, study, err);
}

bool session_same_machine(const struct session *session, const char *dir, struct error *err)
{
    for (size_t t = 0; t < session->study.target_count; t++)
        if (session->study.targets[t].merged)
            return error_set(err,
                             "cannot add to %s, which was merged: add to the shard where it ran, "
                             "and merge again",
                             dir);
    AUTO(machine) now = {0};
    machine_describe(&now);
    AUTO_FREE char *difference = machine_difference(&session->study.machine, &now);
    return !difference || error_set(err,
                                    "cannot add to %s: the machine has changed (%s); start a "
                                    "new study with another -o",
                                    dir, difference);
}

bool session_resume(struct session *session, const char *dir, struct error *err)
{
    return store_reopen(&session->store, &session->study, dir, err) &&
           session_same_machine(session, dir, err);
}

static bool match_workload(const struct workload_record *record, const struct workload *workload,
                           const struct target *target, struct error *err)
{
    AUTO_FREE char *definition = NULL;
    if (!hash_definition(&definition, workload, target, err))
        return false;
    return (text_equal(record->name, workload->name) &&
            (!record->series.count || text_equal(record->definition_sha256, definition))) ||
           error_set(err, "the workload %s/%s has changed", target->name, record->name);
}

static bool match_targets(const struct study *study, const struct suite *suite, struct error *err)
{
    if (suite->count != study->target_count)
        return error_set(err, "it has %zu targets, and the suite has %zu", study->target_count,
                         suite->count);
    for (size_t t = 0; t < suite->count; t++) {
        const struct target *target = &suite->targets[t];
        const struct target_record *record = &study->targets[t];
        if (!text_equal(record->name, target->name) ||
            record->workload_count != target->workload_count)
            return error_set(err, "the target '%s' has changed", record->name);
        for (size_t w = 0; w < target->workload_count; w++)
            if (!match_workload(&record->workloads[w], &target->workloads[w], target, err))
                return false;
    }
    return true;
}

bool session_same_suite(const struct session *session, const struct suite *suite, const char *dir,
                        struct error *err)
{
    return match_targets(&session->study, suite, err) ||
           error_set(err, "cannot add to %s: %s; undo that, or start a new study with another -o",
                     dir, err->text);
}

static bool requeue(struct workload_record *record, const struct workload *workload,
                    const struct target *target, struct error *err)
{
    if (!record->series.count) {
        size_t sides = record->series.sides;
        workload_record_release(record);
        return describe_workload(record, workload, target, sides, err);
    }
    if (record->state == WORKLOAD_FAILED) {
        /* Trying again until it works selects runs, so the reader is told. */
        strlist_take(&record->warnings, xasprintf("resumed after a failure: %s",
                                                  record->failure ? record->failure : "unknown"));
        string_replace(&record->failure, NULL);
        record->state = WORKLOAD_MEASURING;
    }
    return true;
}

bool session_match(struct session *session, const struct suite *suite, struct error *err)
{
    if (!session_same_suite(session, suite, session->store.dir, err))
        return false;
    for (size_t t = 0; t < suite->count; t++) {
        struct target_record *record = &session->study.targets[t];
        string_replace(&record->failure, NULL);
        for (size_t w = 0; w < record->workload_count; w++)
            if (!requeue(&record->workloads[w], &suite->targets[t].workloads[w], &suite->targets[t],
                         err))
                return false;
    }
    return true;
}

static bool is_selected(const struct target_record *target, const struct strlist *only)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (study_selects(only, target->name, target->workloads[i].name))
            return true;
    return false;
}

bool session_extend(struct session *session, const struct strlist *only, uint64_t factor,
                    struct error *err)
{
    uint64_t doublings = 1;
    while (doublings < MAX_DOUBLINGS && 1ULL << doublings < factor)
        doublings++;
    if (1ULL << doublings != factor)
        return error_set(
            err, "--extend takes 2, 4, 8 and so on up to %d: only those sizes keep the error rate",
            1 << MAX_DOUBLINGS);
    session->unhurried = true;
    size_t selected = 0;
    for (size_t t = 0; t < session->study.target_count; t++) {
        struct target_record *target = &session->study.targets[t];
        for (size_t w = 0; is_selected(target, only) && w < target->workload_count; w++) {
            struct workload_record *workload = &target->workloads[w];
            if (!workload->first_pairs || workload->proof == PROOF_INVALID)
                continue;
            selected++;
            if (doublings > workload->doublings) {
                workload->doublings = doublings;
                workload->state = WORKLOAD_MEASURING;
            }
        }
    }
    return selected || error_set(err, "%s has no finished, valid workload%s to extend",
                                 session->store.dir, only->count ? " that matches --only" : "");
}

static char *suites_note(const struct session *session)
{
    AUTO_FREE char *key = record_print(&study_type, &session->study, false);
    return cache_path(&session->cache, "studies", key);
}

void session_note_suites(const struct session *session, const struct strlist *paths)
{
    AUTO(strbuf) lines = {0};
    AUTO_FREE char *here = getcwd(NULL, 0);
    for (size_t i = 0; here && i < paths->count; i++) {
        AUTO_FREE char *path = NULL;
        struct error loaded_already;
        AUTO_FREE char *absolute = path_join(
            here, suite_locate(&path, paths->items[i], &loaded_already) ? path : paths->items[i]);
        strbuf_printf(&lines, "%s\n", absolute);
    }
    AUTO_FREE char *note = suites_note(session);
    AUTO_FREE char *folder = path_dir(note);
    struct error dispensable;
    if (dir_create(folder, &dispensable))
        file_write(note, strbuf_text(&lines), &dispensable);
}

void session_recall_suites(const struct session *session, struct strlist *paths)
{
    AUTO_FREE char *note = suites_note(session);
    AUTO_FREE char *lines = file_peek(note);
    strlist_split(paths, lines ? lines : "", "\n");
}

double session_time_left(const struct session *session)
{
    double total_s = session->study.plan.total_time_s;
    return total_s > 0 && !session->unhurried ? session->begun_s + total_s - clock_seconds()
                                              : INFINITY;
}

struct plan session_plan(const struct session *session)
{
    struct plan plan = session->study.plan;
    if (isfinite(session_time_left(session)))
        plan.time_limit_s = fmin(plan.time_limit_s, session->share_s);
    return plan;
}

bool session_fail_target(struct session *session, struct target_record *target, const char *message,
                         struct error *err)
{
    observer_note(session->observer, "%s: %s", target->name, message);
    string_replace(&target->failure, session_redact(session, message));
    return store_target(&session->store, target, err);
}

char *session_redact(const struct session *session, const char *text)
{
    return cache_redact(&session->cache, text);
}

void session_release(struct session *session)
{
    study_release(&session->study);
    store_release(&session->store);
    cache_release(&session->cache);
}
