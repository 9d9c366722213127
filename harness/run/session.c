#include "harness/run/session.h"

#include <time.h>

#include "analysis/base/text.h"
#include "harness/build/build.h"
#include "harness/measure/cpus.h"
#include "harness/measure/machine.h"
#include "harness/measure/passes.h"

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
    char started[32];
    struct tm utc;
    strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    study->started = xstrdup(started);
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

bool session_resume(struct session *session, const char *dir, struct error *err)
{
    if (!store_reopen(&session->store, &session->study, dir, err))
        return false;
    AUTO(machine) now = {0};
    machine_describe(&now);
    AUTO_FREE char *difference = machine_difference(&session->study.machine, &now);
    return !difference || error_set(err,
                                    "cannot resume %s: the machine has changed (%s); start a "
                                    "new study with another -o",
                                    dir, difference);
}

static bool match_workload(struct workload_record *record, const struct workload *workload,
                           const struct target *target, struct error *err)
{
    AUTO(workload_record) fresh = {0};
    if (!describe_workload(&fresh, workload, target, record->series.sides, err))
        return false;
    if (!text_equal(record->name, fresh.name) ||
        (record->series.count && !text_equal(record->definition_sha256, fresh.definition_sha256)))
        return error_set(err, "the workload %s/%s has changed", target->name, record->name);
    if (!record->series.count) {
        struct workload_record old = *record;
        *record = fresh;
        fresh = old;
    } else if (record->state == WORKLOAD_FAILED) {
        /* Trying again until it works selects runs, so the reader is told. */
        strlist_take(&record->warnings, xasprintf("resumed after a failure: %s",
                                                  record->failure ? record->failure : "unknown"));
        string_replace(&record->failure, NULL);
        record->state = WORKLOAD_MEASURING;
    }
    return true;
}

static bool match_targets(struct study *study, const struct suite *suite, struct error *err)
{
    if (suite->count != study->target_count)
        return error_set(err, "it has %zu targets, and the suite has %zu", study->target_count,
                         suite->count);
    for (size_t t = 0; t < suite->count; t++) {
        const struct target *target = &suite->targets[t];
        struct target_record *record = &study->targets[t];
        if (!text_equal(record->name, target->name) ||
            record->workload_count != target->workload_count)
            return error_set(err, "the target '%s' has changed", record->name);
        string_replace(&record->failure, NULL);
        for (size_t w = 0; w < target->workload_count; w++)
            if (!match_workload(&record->workloads[w], &target->workloads[w], target, err))
                return false;
    }
    return true;
}

bool session_match(struct session *session, const struct suite *suite, struct error *err)
{
    return match_targets(&session->study, suite, err) ||
           error_set(err, "cannot resume %s: %s; undo that, or start a new study with another -o",
                     session->store.dir, err->text);
}

size_t session_cpus_for(const struct plan *plan, const struct workload *workload)
{
    cpu_set_t listed;
    if (workload->cpus)
        return workload->cpus;
    size_t count = plan->cpus && cpus_parse(&listed, plan->cpus) ? (size_t)CPU_COUNT(&listed) : 1;
    return count - (workload->server && count > 1);
}

bool session_primary_for(char **metric, const struct workload *workload, struct error *err)
{
    const char *reported = workload->report.name;
    AUTO_FREE char *own = NULL;
    if (reported && events_resolve(&own, reported, err))
        return error_set(err, "fpab has a metric '%s' of its own (give the report another 'name')",
                         reported);
    if (workload->metric && !text_equal(workload->metric, reported))
        return events_resolve(metric, workload->metric, err);
    if (reported)
        string_replace(metric, xstrdup(reported));
    return true;
}

static bool check_counters(const struct strlist *events, struct error *err)
{
    struct pmu pmu = {&perf_calls_kernel, 0};
    AUTO(passes) passes = {0};
    passes_plan(&passes, &pmu, events, NULL);
    /* On a hybrid, whether a counter runs depends on the CPU; measuring will tell. */
    for (size_t i = 0; i < passes.absent_count; i++)
        if (!text_equal(passes.absent[i].reason, reading_explain(READING_NEVER_SCHEDULED)))
            return error_set(err, "cannot count %s: %s", passes.absent[i].metric,
                             passes.absent[i].reason);
    return true;
}

static bool check_workload(const struct plan *plan, const struct workload *workload,
                           const cpu_set_t *cpus, struct error *err)
{
    if (session_cpus_for(plan, workload) > (size_t)CPU_COUNT(cpus))
        return error_set(err, "'%s' asks for more CPUs than the %d at hand (lower its 'cpus')",
                         workload->name, CPU_COUNT(cpus));
    AUTO_FREE char *metric = NULL;
    if (workload->server && session_cpus_for(plan, workload) == (size_t)CPU_COUNT(cpus))
        return error_set(
            err, "'%s' needs one more CPU for its client (widen --cpus, or lower its 'cpus')",
            workload->name);
    if (!session_primary_for(&metric, workload, err))
        return false;
    if (!metric)
        return true;
    AUTO(strlist) needed = {0};
    strlist_add(&needed, metric);
    return !events_is_counter(metric) || check_counters(&needed, err) ||
           error_set(err, "%s (choose another 'metric')", err->text);
}

bool session_check(const struct plan *plan, const struct suite *suite, struct error *err)
{
    cpu_set_t cpus = cpus_candidates(plan->cpus);
    if (!cpus_check(&cpus, err))
        return false;
    if (plan->strict_counters && !check_counters(&plan->events, err))
        return error_set(err, "%s (choose others with --events, or drop --strict-counters)",
                         err->text);
    for (size_t t = 0; t < suite->count; t++) {
        const struct target *target = &suite->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            if (!check_workload(plan, &target->workloads[w], &cpus, err))
                return target->file &&
                       error_context(err, "%s:%zu", target->file, target->workloads[w].line);
    }
    return true;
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
